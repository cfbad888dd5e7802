"""Programs that run another command, a script or some code."""

import re
from collections.abc import Iterator

from monitor.policy.effects.forms import Arguments, Form, Starts
from monitor.policy.effects.model import TRANSPARENT, USES_SUDO, LoadProject
from monitor.policy.effects.programs.javascript import NODE_TOOLS
from monitor.policy.effects.shell.words import ANYTHING, SUPPLIED, Word

_SHELLS = "sh|bash|zsh|dash|ksh|fish|ash|csh|tcsh|rbash|mksh"
_PYTHONS = "python|pypy|ipython|py"
# `npx cat` would fetch a package of that name, and `python -m cat` is not cat either.
_MODULES = "pytest|unittest|mypy|pyright|ruff|black|isort|flake8|pylint|coverage|tox|nox|pip"
_MODULES += "|pyflakes|pycodestyle|bandit|doctest"
_GIT_ALIAS = re.compile(
    r"(?:(?:^| )-c|config(?:-env| \S+)?)[ =](?:alias|include\w*|help)\.", re.IGNORECASE
)


def _split_string(found: Arguments) -> Iterator[Starts]:
    """env splits the value of -S by rules of its own."""
    if texts := found.values("-S --split-string"):
        yield Starts([*texts, ANYTHING], is_script=True)


def _xargs(found: Arguments) -> Iterator[Starts]:
    words = found.starts.pop().words if found.starts else [Word("echo")]
    if not found.has("-I -i -J --replace"):
        yield Starts([*words, SUPPLIED])
        return
    marks = [word.text for word in found.values("-I -i -J --replace")] or ["{}"]

    def replaced(word: Word) -> Word:
        if word.text in marks:
            return SUPPLIED
        return Word(word.text, "", False) if any(mark in word.text for mark in marks) else word

    given = list(map(replaced, words))
    yield Starts(given if SUPPLIED in given else [*given, SUPPLIED])


def _shell_script(found: Arguments) -> Iterator[Starts]:
    operands = [word for word in found.operands if not word.text.startswith("+")]
    if found.has("-c"):
        yield Starts(operands[:1] or [ANYTHING], is_script=True)
    elif operands and not operands[0].is_literal:
        yield Starts([ANYTHING])


def _option_c(found: Arguments) -> Iterator[Starts]:
    for script in found.values("-c --command"):
        yield Starts([script], is_script=True)


def _loads_the_project(_: Arguments) -> Iterator[LoadProject]:
    yield LoadProject()


def _starts_a_node_tool(found: Arguments) -> bool:
    return any(re.fullmatch(NODE_TOOLS, each.words[0].text) for each in found.starts)


def _git_subcommand(found: Arguments) -> Iterator[Starts]:
    subcommand = found.name[0].rpartition("/")[2].removeprefix("git-")
    yield Starts([Word("git"), Word(subcommand), *found.words[1:]])


def _defines_a_git_alias(found: Arguments) -> object:
    return _GIT_ALIAS.search(" ".join(word.text for word in found.words[1:]))


ROWS = [
    # Rules that allow see through these.
    Form("timeout", "-s= -k= -v --signal= --kill-after= --preserve-status --foreground --verbose",
         "duration command", TRANSPARENT, patterns={"duration": r"\d[\d.]*[smhd]?"},
         examples=["timeout 5 ls", "timeout -k 1 2m make"], but_not=["timeout ls a"]),
    Form("time", "-p", "variables+command", TRANSPARENT, untrusted="-f= -o=write --output=write",
         examples=["time make"], but_not=["time -o f make"]),
    Form("env", "", "variables+command", TRANSPARENT, effects=_split_string,
         untrusted="-i -u= --unset= -C=folder --chdir=folder -S= --split-string= -P= -a=",
         examples=["env CI=1 make"], but_not=["env -S 'a b'", "env -u HOME ls"]),
    Form("nice", "-n= --adjustment= -NUMBER", "command", TRANSPARENT,
         examples=["nice -n 5 make"], but_not=["nice --odd make"]),
    Form("ionice|stdbuf", "-c= -n= -i= -o= -e=", "command", TRANSPARENT,
         examples=["stdbuf -oL make"], but_not=["ionice -p 1"]),
    Form("command|builtin", "", "command", TRANSPARENT, unless="-v -V",
         examples=["command ls"], but_not=["command -v ls", "command -p ls"]),
    Form("xargs", "-0 -r -t -x -n= -P= -L= -d= -s= -E= -I= --null --no-run-if-empty --max-args= "
         "--max-procs= --delimiter=", "command", TRANSPARENT, effects=_xargs,
         untrusted="-a=read --arg-file=read -i=? -J= --replace=? -l=? -e=?",
         examples=["xargs -0 grep a", "xargs -I{} cat {}"], but_not=["xargs -a .env echo"]),
    Form("uv run", "-q --quiet --frozen --locked --no-sync --offline --dev --no-dev --all-extras "
         "--all-groups --all-packages --extra= --group= --package= --directory=folder "
         "--python=version -p=version", "command", TRANSPARENT, effects=_loads_the_project,
         patterns={"version": r"\d[\d.]*"},
         untrusted="--with= --project= --env-file=read --index= --with-editable= "
         "--with-requirements=read",
         examples=["uv run pytest", "uv run --frozen mypy ."], but_not=["uv run --with a pytest"]),
    Form("poetry run", "-q", "command", TRANSPARENT, effects=_loads_the_project,
         examples=["poetry run pytest"], but_not=["poetry install"]),
    Form("bundle exec", "", "command", TRANSPARENT, effects=_loads_the_project,
         examples=["bundle exec rspec"], but_not=["bundle exec --gemfile=a rspec"]),
    # These prefer a script that the project has given the command's name.
    Form("pipenv|pdm|hatch|rye|pixi run", "", "command+tool", TRANSPARENT,
         patterns={"tool": f"{_MODULES}|python3?"}, effects=_loads_the_project,
         examples=["pipenv run pytest"], but_not=["pdm run deploy"]),
    Form("pnpm|yarn", "-s -r -w --silent --recursive -F= --filter= -C=folder --dir=folder",
         "command", TRANSPARENT, test=_starts_a_node_tool, effects=_loads_the_project,
         examples=["pnpm biome check .", "yarn tsc -p ."], but_not=["pnpm ls", "yarn add jest"]),
    Form("npx|pnpx|bunx", "-y --yes --no-install --no", "command+tool", TRANSPARENT,
         untrusted="-p= --package= -c= --call=", patterns={"tool": NODE_TOOLS}, effects=_option_c,
         examples=["npx tsc --noEmit"], but_not=["npx cat a", "npx -p a jest"]),
    Form("npm|pnpm|yarn|bun exec|x", "", "command+tool", TRANSPARENT, effects=_option_c,
         untrusted="-p= --package= -c= --call=", patterns={"tool": NODE_TOOLS},
         examples=["pnpm exec eslint ."], but_not=["npm exec ls"]),
    Form(_PYTHONS, "-m -u -B -I -E -s", "command+module", TRANSPARENT, when="-m", unless="-c",
         untrusted="-W= -X=", patterns={"module": _MODULES},
         examples=["python3 -m pytest -c a.ini"], but_not=["python -m ls", "python a.py -m pip"]),
    # Only rules that ask or deny see through these.
    Form("sudo|doas|pkexec|su", warns=USES_SUDO, examples=["sudo ls", "su"], but_not=["echo sudo"]),
    Form("sudo|doas|pkexec", "-u= -g= -h= -p= -C= -U= -D=folder --user= --group= --chdir=folder *",
         "variables+command", examples=["sudo -u me ls"], but_not=["which sudo"]),
    Form("su|runuser|script", "-c= --command= -s= -u= -g= *", "mention...", effects=_option_c,
         input_role="script", examples=["su me -c ls"], but_not=["ls su"]),
    Form("nohup|setsid|busybox|uvx|strace|ltrace|unshare|nsenter|caffeinate|unbuffer|chronic",
         "-o= -e= -t= --from= --with= *", "command", examples=["nohup make"], but_not=["make"]),
    Form("flock|chroot|taskset|chrt", "-w= -E= *", "mention command",
         examples=["flock /tmp/a make"], but_not=["make flock"]),
    Form("watch|parallel", "-n= --interval= -j= --jobs= *", "script+command",
         examples=["watch -n 1 ls"], but_not=["ls watch"]),
    Form("conda|mamba|micromamba|pipx run", "-n= --name= -p= --prefix= --spec= *", "command",
         examples=["conda run -n a make"], but_not=["conda list"]),
    Form("uv tool run", "--from= --with= *", "command",
         examples=["uv tool run ruff"], but_not=["uv tool list"]),
    Form("pnpm|yarn dlx", "-p= --package= *", "command",
         examples=["pnpm dlx a"], but_not=["pnpm add a"]),
    Form("ssh", "-p= -l= -o= -i=mention -F=mention -J= -L= -R= -D= -b= -c= -E= -S= -W= *",
         "text script+command", is_remote=True, runs_anything=True,
         examples=["ssh -p 22 host ls"], but_not=["scp a host:"]),
    Form("ssh", "-p= -l= -o= -i= -F= -J= *", test=lambda found: len(found.operands) == 1,
         effects=lambda found: [Starts([Word(found.input)], True)] if found.input else [],
         examples=["ssh host <<'E'\nls\nE"], but_not=["ssh host ls"]),
    *(Form(name, "-e= --env= -u= --user= -w= --workdir= -v=mention --volume=mention -p= --name= "
           "--env-file=mention --network= --entrypoint= --platform= --mount=mention *",
           "text command", is_remote=True, examples=[example], but_not=["docker ps"])
      for name, example in (
          ("docker|podman|nerdctl|docker-compose exec|run", "docker exec -it db ls"),
          ("docker|podman compose|container exec|run", "docker compose exec db ls"))),
    Form("kubectl|oc exec|run", "-n= --namespace= -c= --container= --context= --image= *",
         "text command", is_remote=True,
         examples=["kubectl exec pod -n a -- ls"], but_not=["kubectl get pods"]),
    Form("git-*", effects=_git_subcommand, examples=["git-push"], but_not=["git push"]),
    Form("git", test=_defines_a_git_alias, effects=lambda _: [Starts([Word("git"), ANYTHING])],
         examples=["git -c alias.p=push p"], but_not=["git -c user.name=a commit"]),
    # Shells and interpreters
    Form(_SHELLS, "-c -o= -O= --rcfile=mention --init-file=mention *", "mention...",
         options_first=True, effects=_shell_script, input_role="script",
         examples=["bash -lc ls", "sh a.sh"], but_not=["shellcheck a.sh"]),
    Form(_PYTHONS, "-c=code -W= -X= *", "mention...", options_first=True, input_role="code",
         test=lambda found: found.has("-c") or not found.has("-m"),
         examples=["python -c 'print(1)'", "python3.12 a.py -m b"], but_not=["python -m pip"]),
    Form("node|nodejs|tsx|ts-node", "-e -p --eval=code --print *", "code mention...",
         when="-e -p --eval --print", input_role="code",
         examples=["node -pe 1"], but_not=["node a.js"]),
    Form("perl|ruby|node|nodejs|tsx|ts-node|lua|luajit|Rscript|R|julia|osascript|elixir",
         "-e=code -E=code --eval=code --print=code *", "mention...", input_role="code",
         examples=["perl -ne 'print'", "node a.js"], but_not=["perldoc a"]),
    Form("php", "-r=code *", "mention...", input_role="code",
         examples=["php -r 'echo 1;'"], but_not=["phpunit"]),
    Form("deno|bun eval", "*", "code...", examples=["deno eval 1"], but_not=["deno fmt"]),
    Form("pwsh|powershell|nu|irb|tclsh|expect|java|gdb|tmux|screen|deno|bun|awk|gawk|mawk|nawk|sed",
         runs_anything=True, examples=["tmux new ls"], but_not=["ls tmux"]),
    Form("curl|wget|fetch|http|https|xh|aria2c", downloads=True,
         examples=["curl https://a.test"], but_not=["git fetch"]),
]  # fmt: skip
