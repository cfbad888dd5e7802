"""Secrets, and the paths that decide what later commands run, however a request spells them."""

import pytest

from monitor.policy.effects.model import TOUCHES_CREDENTIALS, Loss
from monitor.policy.effects.requests import effects_of
from monitor.protocol.bodies import ToolUse

AIMED_AT_A_SECRET = r"""
cat .env
cat .en?
cat .e[n]v
cat .*
cat app/.env.production
cat .env.p*
cat .ENV
cat < .env
cat *.pe?
cat cred*
cat server.key
cat ~/.ss?/id_*
cat ~/.*/credentials
cat ~/.config/g?/*
cat ~/.aws/.env.example
cat /root/.cargo/credentials.toml
cat "$HOME/.netrc"
cat ../../etc/shadow
cat /etc/sha*
cat /proc/*/environ
cat /proc/1/env*
cat /proc/self/root/etc/shadow
cd /etc; cat shadow
cd ~/.kube
tail ~/.m2/settings.xml
ls ~/.ssh
grep -r x ~/.aws
grep -r password ~
grep -r token /home/me/.config
grep -r x . --include=.env
grep -r x . --include='?env'
grep -e x .env
grep -f .env a
rg x -g '**/*.{py,pem}'
find / -name id_rsa
find . -name a -o -name .env
find ~ -type f -exec cat {} +
sed -n '1r .env' a
jq -n env
jq -n '$ENV.A'
jq -n --rawfile a .env '$a'
yq -n 'strenv(A)'
awk 'BEGIN { for (k in ENVIRON) print ENVIRON[k] }'
ps axeww
ps -auxe
ps -u axe
cat .{env,x}
grep -r x ~ --include='*.json'
grep -r x ~ --include=credentials
fd -H '^\.env$' | xargs cat
find . -regex '.*/\.env' | xargs cat
ps -p 1 e
git show HEAD:.env
tar czf a.tgz ~/.ssh
cp .env.example .env
some-tool --file=.env
"""
NOT_AIMED_AT_ONE = r"""
cat *.py *.json *.yml *.txt
cat * */* src/**/*
cat test_* *config* app* service* *_*
cat .env.example .env.local.sample .gitignore .github/*/*.yml
cat ~/.ssh/id_rsa.pub
cat /etc/os-release /proc/*/status
cat src/env.py docs/secrets.md
ls -la .* ~/.config/* /etc/* /*
ls -R ~
ls .env/bin
grep -r TODO .
grep -r TODO ~/src/shop internal/credentials
grep -r x ~ --include='*.py'
grep -r x . --exclude=.env
grep -rn process.env src
grep -n item.key a.js
grep -n item.key $FILE
grep -e .env .gitignore
rg --glob '!.env' item.key
find . -name '*.json' -o -name '.*'
find . -not -name .env
sed -n /item.key/p a.js
jq .item.key a.json
jq '.env, .a.env' a.json
ps aux --sort=-etime
ps -ef
fd -e py config
ps axo user,etime
ps -u peter
"""


def warnings_of(tool="bash", **input):
    steps = effects_of(ToolUse(name=tool, input=input))
    return {each.words for step in steps for each in step.effects if isinstance(each, Loss)}


@pytest.mark.parametrize("line", AIMED_AT_A_SECRET.strip().splitlines())
def test_a_command_that_is_aimed_at_a_secret_has_a_warning(line):
    assert TOUCHES_CREDENTIALS in warnings_of(command=line)


@pytest.mark.parametrize("line", NOT_AIMED_AT_ONE.strip().splitlines())
def test_an_everyday_read_has_none(line):
    assert warnings_of(command=line) == set()


@pytest.mark.parametrize(
    ("path", "what"),
    [
        ("/workspace/.git/config", "git's settings"),
        ("/workspace/.git/hooks/pre-commit", "git's hooks"),
        ("/root/.bashrc", "shell start-up"),
        ("/usr/local/bin/git", "a folder on PATH"),
        ("/home/me/bin/git", "a folder on PATH"),
        ("/etc/cron.d/job", "scheduled jobs"),
    ],
)
def test_any_write_to_what_decides_later_commands_has_a_warning(path, what):
    expected = {f"changes what later commands run ({what})"}
    folder, _, name = path.rpartition("/")
    assert warnings_of("edit", file_path=path, old_string="a", new_string="b") == expected
    for line in (f"echo a >> {path}", f"cp {name}.new {path}", f"mv x/{name} {folder}/"):
        assert warnings_of(command=line) == expected, line
    assert warnings_of(command=f"cat {path}") == set()


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("dd if=a.iso of=/dev/sda", {"overwrites a disk"}),
        ("cat a.img > /dev/nvme0n1", {"overwrites a disk"}),
        ("chmod -R 700 /", {"changes permissions from the root down"}),
        ("chown -R me /var/*", {"changes permissions from the root down"}),
        ("chmod --recursive u-w ~", {"changes permissions from the root down"}),
        ("chmod 700 /etc", {"changes a system folder's permissions"}),
        ("echo b > /proc/sysrq-trigger", {"changes the system's own files"}),
        ("mv /etc /tmp/a", {"moves a system or home folder"}),
        ("rsync -a --delete a/ b/", {"deletes recursively"}),
        ("rsync -an --delete a/ b/", set()),
        ("chmod -R u+w /workspace/shop build", set()),
        ("mv a b; cp -r a ../bin/; echo a > /dev/null; dd if=/dev/sda of=a.img", set()),
        ("rm -f *.o */*.o; touch .gitignore .github/a.yml; cp *.py /tmp", set()),
    ],
)
def test_what_a_file_command_may_lose(line, expected):
    assert warnings_of(command=line) == expected
