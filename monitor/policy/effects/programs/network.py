"""Requests that delete something on a server, and commands that run on one."""

import re

from monitor.policy.effects.forms import Arguments, Form
from monitor.policy.effects.model import Loss, loss
from monitor.policy.effects.programs.verbs import DELETES, destructive

_SENDS_DELETE = "sends an HTTP DELETE"
_CURL = "-X= --request= -H= -d= -o= -u= -s -S -f -k -L -i -v"
# Some services delete on a POST, as Elasticsearch does at /_delete_by_query.
_DELETING_PATH = re.compile(
    r"[/_.](?:delete|destroy|purge|flush_?all|truncate)(?:[_-]\w+)?/?(?:[?\"]|$)", re.I
)


def _posts_to_a_deleting_path(found: Arguments) -> bool:
    posts = found.has("-X=POST -X=PUT --request=POST --request=PUT -d --data --data-raw --json")
    return posts and any(_DELETING_PATH.search(word.text) for word in found.operands)


def _deletion_in_input(found: Arguments) -> list[Loss]:
    deletes = re.search(r"(?m)^ *(?:update )?del", found.input or "")
    return [loss("deletes DNS records")] if deletes else []


# fmt: off
ROWS = [
    destructive("curl", _SENDS_DELETE, "curl -sSXDELETE a.test/b", "curl -d DELETE a.test",
                options=_CURL, when="-X=DELETE --request=DELETE"),
    destructive("curl", DELETES, "curl -X POST a.test/b/_delete_by_query", "curl a.test/delete",
                options=_CURL, test=_posts_to_a_deleting_path),
    destructive("wget|glab|az", _SENDS_DELETE, "wget --method=DELETE a.test", "wget a.test/delete",
                when="--method=DELETE -X=DELETE"),
    destructive("http|https|xh|xhs|curlie", _SENDS_DELETE, "http -a b:c DELETE a.test",
                "http a.test/delete", when="DELETE", unless="--offline"),
    Form("nsupdate", effects=_deletion_in_input,
         examples=["echo 'update delete a.test' | nsupdate"], but_not=["dig a.test"]),
    Form("ssh", "-4 -6 -A -C -f -n -N -q -t -T -v", "text script+command", is_remote=True,
         untrusted="-b= -c= -D= -E= -e= -F= -i= -J= -L= -l= -m= -O= -o= -p= -R= -S= -W= -w=",
         input_role="script", examples=["ssh -p 22 web uptime"], but_not=["ssh-add -l"]),
    destructive("ssh-keygen", "forgets a host's key", "ssh-keygen -R web", "ssh-keygen -F web",
                when="-R"),
    destructive("gpg", "deletes keys", "gpg --delete-secret-keys a", "gpg --list-keys",
                when="--delete-keys --delete-secret-keys --delete-secret-and-public-keys"),
]
