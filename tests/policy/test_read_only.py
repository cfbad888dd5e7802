"""@read-only allows what only looks, and nothing that writes, deletes, sends or runs a program."""

import random
import shlex
import shutil
import subprocess
from itertools import product

import pytest

from monitor.policy.effects.model import READ_ONLY
from monitor.policy.effects.programs import program_named
from tests.policy.calls import decided, policy_of

POLICY = policy_of("bash:@read-only")

LOOKING = r"""
command ls; env ls; gh pr view; xargs ls
cd repo && git diff main...HEAD --stat | head -50
git -C ~/a --no-pager log -5 --oneline --format='%h %s' -- src/*.py
git branch -vv; git branch --contains abc; git branch --list 'fix*'; git tag -l 'v*'
git stash list; git remote -v; git config user.name; git config --get-regexp alias; git reflog -9
find . \( -name '*.py' -o -type d \) ! -path './.git/*' -mtime -1 -size -10k
sed -n '1,40p;/^def /,$p' a.py | sed -E 's/[[:space:]]+/ /g' | awk -F: '{print $1, $NF}'
grep -rn "a\|b$" --include=*.go . 2>/dev/null | sort -t: -k2 -rn | uniq -c | wc -l
rg -n -C3 -g '*.py' x src/*; tree -L 2 -I node_modules; jq -r '.a | length' a.json
test -f a && printf '%s\n' yes || command -v make; date +%F; ls *
awk 'NR>=10 && NR<=20' a.py; wc -l < a.py
"""
DOING_MORE = r"""
find . -delete
find . -exec ls {} +
find . -execdir ls \;
find . -ok ls \;
find . -fprint f
find . -fprintf f x
find . -fls f
find * -name a
find . -name *.py
sed -i s/a/b/ f
sed -ni 1p f
sed 1p f --in-pl
sed -n '1w f'
sed s/a/b/w\ f
sed s/a/b/e
sed '1e ls'
sed -e 1p -e 'w f'
sed -f script
sed 's/[/]/x/w f/'
sed 1p *
awk 'BEGIN{system("ls")}'
awk '{print > "f"}'
awk '{print | "sh"}'
awk '{print}' /inet/tcp/0/a.test/80
awk -f script
sort -o f
sort -rof
sort --out=f
sort -k -o f
sort --compress-program=sh
sort *
sort -*
uniq in out
uniq in -c
uniq in*
uniq -- -c out
xxd in out
xxd in -l5
tree -o f
tree -Lo 2 f
rg --pre sh x
rg -z x
fd -x ls
rg x *
file -C
diff -l a b
date -s now
date 01010000
hostname new
gofmt -w .
printf -v PATH x
printf %n PATH
printf *
test -v 'a[$(ls)]'
test *
tee f
ls > f
./ls
git -c core.pager=sh log
git --exec-path=. log
git -C * log
git -p log
git diff --output=f
git diff --outp f
git diff --ext-diff
git diff *
git log -n --output=f
git log --show-signature
git log --format=%G?
git log --help
git tag --sort=-signature
git grep -O x
git grep -nOsh x
git cat-file --textconv a
git branch new
git branch -D old
git branch --contains a new
git branch --color new
git branch --list -d old
git branch -u origin/a
git tag v1
git tag -l -d v1
git remote add a b
git remote show origin
git stash
git stash drop
git config a.b c
git config edit
git config --unset a.b
git reflog expire
git worktree prune
git ls-remote
git fetch
"""


@pytest.mark.parametrize("line", LOOKING.strip().splitlines())
def test_what_only_looks_is_allowed(line):
    assert decided(POLICY, line) == "allow"
    assert decided(policy_of(), line) == "ask"


def test_what_does_more_is_not():
    assert [line for line in DOING_MORE.splitlines() if decided(POLICY, line) != "ask"] == []


def test_sed_agrees_that_its_allowed_scripts_only_print():
    def is_refused(script):
        ran = subprocess.run(["sed", "--sandbox", script], input=b"", capture_output=True)
        return b"disabled in sandbox mode" in ran.stderr

    if not is_refused("w f"):
        pytest.skip("GNU sed is the judge")
    chance = random.Random(1)
    pieces = [*"///|#\\[]^;, pe1\n", "s/", "s|", "w f", "[:alpha:]", "/p", "s/a/", "/g", "\\/"]
    scripts = {"".join(chance.choices(pieces, k=chance.randint(2, 7))) for _ in range(12_000)}
    suspect = [script for script in scripts if "w" in script or "e" in script]
    allowed = [s for s in suspect if decided(POLICY, f"sed {shlex.quote(s)}") == "allow"]
    assert len(allowed) > 10
    assert list(filter(is_refused, allowed)) == []


@pytest.mark.skipif(not shutil.which("git"), reason="git is the judge")
def test_git_agrees_that_no_listed_option_lets_a_name_create_something(tmp_path):
    """An option wrongly listed as taking a value would hide the name in `git branch -x NAME`."""

    def git(*words):
        subprocess.run(["git", *words], cwd=tmp_path, capture_output=True)

    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    git("init", "--template=")
    git("-c", "user.name=a", "-c", "user.email=a@a.test", "commit", "--allow-empty", "-m", "a")
    before = contents()
    tails = [("new",), ("HEAD", "new"), ("a.b", "c"), ("delete", "HEAD@{0}")]
    forms = (form for form in program_named("git").forms if form.in_set == READ_ONLY)
    spelled = (
        (" ".join(words), form)
        for form in forms
        for words in product(*(each.split("|") for each in form.name.split()))
    )
    for name, usage in spelled:
        if name.startswith(("git branch", "git tag", "git config", "git remote", "git reflog")):
            options = [each.partition("=")[0] for each in usage.options.split()[:20]]
            for option, tail in product(options, tails + [("expire",)] * ("reflog" in name)):
                words = [*name.split(), option, *tail]
                if decided(POLICY, shlex.join(words)) == "allow":
                    git(*words[1:])
                    assert contents() == before, words
    git("branch", "--color", "new")
    assert contents() != before
