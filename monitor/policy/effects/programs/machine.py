"""Programs that report on the machine and its processes."""

import re
from collections.abc import Iterator
from itertools import pairwise

from monitor.policy.effects.forms import Arguments, Form
from monitor.policy.effects.model import READ_ONLY, Effect, Read
from monitor.policy.effects.sensitive import ENVIRONMENT


def _ps(given: Arguments) -> Iterator[Effect]:
    """In BSD's style, `e` shows each process's environment. In the other, `-e` shows them all."""
    texts = [word.text for word in given.words]
    words = [text for before, text in pairwise(texts) if not re.fullmatch(r"-?\w*[oOCUk]", before)]
    letters = [re.split("[oOCUk]", text)[0] for text in words if not text.startswith("--")]
    dashed = "".join(each for each in letters if each.startswith("-"))
    values = {word.text for word in given.values("-u --user --sort --format")}
    # A user who does not exist is read as options too, as in `ps -u axe`.
    values = {each for each in values if not re.fullmatch("[acefghjlmnrsuvwx]+", each)}
    plain = "".join(each for each in letters if not each.startswith("-") and each not in values)
    # Linux's ps reads dashed letters in BSD's style when they make no sense in the other.
    falls_back = "e" in dashed and re.search("[xu]", dashed)
    if "e" in plain or "E" in dashed or falls_back or "environ" in given.text:
        yield Read(ENVIRONMENT)


# fmt: off
ROWS = [
    Form("whoami|id|groups|logname|who|w|users|tty|uname|arch|nproc|uptime|free|vmstat|locale|cal",
         "*", "text...", READ_ONLY, examples=["uname -a", "id -u"], but_not=["id $NAME"]),
    Form("which|whereis|getconf", "*", "text...", READ_ONLY,
         examples=["which -a go"], but_not=["which $NAME"]),
    Form("lscpu|lsblk|lsmem|lsb_release|sw_vers", "-a -f -r -s -d -c -i -J -o=", "", READ_ONLY,
         examples=["lsb_release -a"], but_not=["lscpu --sysroot a"]),
    Form("df", "-a -h -H -k -m -i -l -T -P -t= -x= --total --output", "list...", READ_ONLY,
         examples=["df -h ."], but_not=["df --sync"]),
    Form("hostname", "-f -s -i -I", "", READ_ONLY,
         examples=["hostname -f"], but_not=["hostname new"]),
    Form("date", "-u -R -I=? -d= -r=list --utc --iso-8601 --rfc-3339= --date=", "format", READ_ONLY,
         patterns={"format": r"\+.*"}, untrusted="-f=read --file=read",
         examples=["date -u +%F", "date -d yesterday"], but_not=["date -s now", "date 01010000"]),
    Form("ps", """
         -e -f -F -l -j -A -a -x -w -H -L -T -p= -o= -u= -U= -C= --sort= --pid= --ppid= --user=
         --format= --forest --no-headers""", "text...", READ_ONLY, effects=_ps,
         examples=["ps aux --sort=-rss", "ps -eo pid,user"], but_not=["ps -E"]),
    Form("pgrep|pidof", "-f -l -a -x -c -n -o -i -u= -P=", "text...", READ_ONLY,
         examples=["pgrep -fl node"], but_not=["pgrep --signal 9 node"]),
    Form("pstree", "-a -p -l -s -u", "text", READ_ONLY,
         examples=["pstree -p"], but_not=["pstree 1 2"]),
    Form("lsof", "-n -P -t -a -i=? -s=? -p= -u= -c=", "list...", READ_ONLY,
         examples=["lsof -i :8080"], but_not=["lsof -Db"]),
    Form("ss|netstat", "-a -l -n -p -t -u -x -s -r -4 -6", "text...", READ_ONLY,
         examples=["ss -tlnp"], but_not=["ss -K dst a", "ss -D a"]),
]
# fmt: on
