"""Task runners, and what makes a task or a command a check.

A task is judged by its name alone: `test:unit` is a check, and `test:deploy` is not. A check runs
the project's code, so its operands are only mentions.
"""

import re
from collections.abc import Iterator
from posixpath import splitext
from typing import Any

from monitor.policy.effects.forms import Arguments, Form, GlobalOptions
from monitor.policy.effects.model import CHECKS, READ_ONLY, TRANSPARENT, Effect, Unknown, Write
from monitor.policy.effects.shell.words import Word

PUBLISHES = "publishes a package"

_CHECK = re.compile(
    r"(?:(?:unit|integration|e2e|smoke|ci|run|go|py|js|ts|type|static|frontend|backend) )?"
    r"(?:tests?|specs?|unittests?|lint|fmt|format|checks?|typecheck|types|build|compile|assemble"
    r"|vet|verify|validate|cover|coverage|cov|bench|benchmarks?|analy[sz]e|clippy|tsc|eslint|jest"
    r"|prettier|vitest|pytest|mypy|ruff|flake8|pylint|rspec|rubocop|credo|dialyzer|detekt"
    r"|(?:ktlint|spotless) (?:check|apply|format)|checkstyle)(?: \w+)*"
)
_DOES_MORE = re.compile(
    r"deploy|publish|release|push|upload|install|migrat|rollback|seed|reset|clean|clear|clobber"
    r"|delet|destroy|drop|nuke|purge|prune|remove|wipe|flush|truncat|teardown|erase|kill|provision"
    r"|\b(?:prod|production|staging|live|remote|db|database|rm|down|up|stop|start|restart|serve"
    r"|ship|sync|send|commit|tag|bump|disk|drive|partition|volume|and|then)\b"
)
_SYSTEM = re.compile(r"|etc|usr|s?bin|lib\w*|boot|dev|proc|sys|root|home|Users|var|opt|srv")
_FORMATS = {"fmt", "format", "black", "isort", "rustfmt"}  # these rewrite unless told not to
_ONLY_CHECKS = "--check --check-only --check-formatted --diff --dry-run --verify-no-changes"
_FIXES = "--fix --write -w -i -a -A --autocorrect --autocorrect-all --auto-correct"
_BETWEEN_WORDS = re.compile(r"[:_.-]|(?<=[a-z\d])(?=[A-Z])")


def _words_in(name: str) -> str:
    return _BETWEEN_WORDS.sub(" ", name).lower()


def is_a_check(task: str) -> bool:
    words = _words_in(task)
    return bool(_CHECK.fullmatch(words)) and not _DOES_MORE.search(words)


def _names_a_test(argument: str) -> bool:
    """Whether a word that is passed on to a task is a path or a name, and not an order."""
    is_plain = re.fullmatch(r"[\w./@][\w./:@ -]*", argument)
    return bool(is_plain) and ("/" in argument or not _DOES_MORE.search(argument.lower()))


def names_a_task(found: Arguments) -> bool:
    """Given no task, a runner runs its default one, which may be any."""
    return any(not word.text.isdigit() and word.text != "clean" for word in found.operands)


def rewritten(found: Arguments) -> Iterator[Write]:
    """What a formatter may change. Which files of a folder those are is not known."""
    only_checks = found.has(_ONLY_CHECKS, exactly=True)
    if found.has(_FIXES) or not (only_checks or _FORMATS.isdisjoint(found.name)):
        for word in found.operands or [Word(".")]:
            path = word._replace(text=word.text.removesuffix("/..."))  # go's way to say "and below"
            yield Write(found.locate(path), not splitext(path.text)[1], is_certain=False)


def _of_a_formatter(found: Arguments) -> Iterator[Effect]:
    yield from rewritten(found)
    yield from _outside_a_project(found)


def _outside_a_project(found: Arguments) -> Iterator[Effect]:
    for place in map(found.locate, found.operands or [Word(".")]):
        first, *below = place.parts or ("",)
        if place.base == "root":
            is_installed = first == "etc" or (first == "usr" and below[:1] != ["src"])
            is_outside = is_installed or (_SYSTEM.fullmatch(first) and len(below) < 2)
        elif place.base == "relative":
            is_outside = place.climbs and not first  # all of a folder above the working one
        else:
            is_outside = place.base == "home" and first[:1] in ("", ".")
        if is_outside:
            yield Unknown(f"may rewrite {place}, which is not a project", needs_exact_rule=False)


_PATTERNS = {
    "task": is_a_check,
    "argument": _names_a_test,
    # In the project or in /tmp, and neither hidden nor named like something that a person wrote.
    "output": r"(?!.*\.(?:[ch]|cc|cpp|go|mod|py|rs|java|rb|[jt]s|md|toml|ya?ml|sh|sql|db)$)"
    r"(?!(?:.*/)?(?:[A-Z]\w+file|package(?:-lock)?\.json|[\w.-]+\.lock)$)"
    r"(?:/dev/(?:null|stdout)|(?:/tmp/|\./)?(?:\w[\w.-]*/?)++|\./?|/tmp/?)",
}
# What a task may be given to pass on, whichever test runner or linter is behind it.
PASSED_ON = """
    -v -q -x -s -u -i -k= -t= -run= -count= -timeout= -short -race --verbose --quiet --silent --run
    --ci --bail --coverage --no-coverage --runInBand --watch --watchAll --no-watch --passWithNoTests
    --testNamePattern= --testPathPattern= --grep= --filter= --maxWorkers= --fix --check --noEmit
    --max-warnings= --no-color --nocapture
"""


def check(name: str, options: str, operands: str, yes: str, no: str, **more: Any) -> Form:
    """A row of @checks. `yes` and `no` are its examples, with `;` between them."""
    return _row(CHECKS, name, options, operands, yes, no, more)


def formatter(name: str, options: str, yes: str, no: str, **more: Any) -> Form:
    """A check that may rewrite the files that it is given."""
    return check(name, options, "mention...", yes, no, effects=_of_a_formatter, **more)


def read_only(name: str, options: str, operands: str, yes: str, no: str, **more: Any) -> Form:
    return _row(READ_ONLY, name, options, operands, yes, no, more)


def wrapper(name: str, options: str, operands: str, yes: str, no: str, **more: Any) -> Form:
    return _row(TRANSPARENT, name, options, operands, yes, no, more)


def _row(
    in_set: str, name: str, options: str, operands: str, yes: str, no: str, more: dict[str, Any]
) -> Form:
    more["patterns"] = _PATTERNS | more.get("patterns", {})
    examples, but_not = yes.split("; "), no.split("; ")
    return Form(name, options, operands, in_set, examples=examples, but_not=but_not, **more)


def version(programs: str, spelling: str = "--version") -> Form:
    command = f"{programs.partition('|')[0]} {spelling.partition('|')[0]}"
    return read_only(f"{programs} {spelling}", "", "", command, f"{command} deploy")


# fmt: off
ROWS = [
    version("make|gmake|just|task|mise|bazel|bazelisk|shellcheck|shfmt|actionlint|hadolint"),
    check("make|gmake", """-j=? -k -s -w -B -C=folder --jobs --keep-going --silent --always-make
          --directory=folder --no-print-directory""", "task...",
          "make test; make -C api -j 4 lint build; make all",
          "make; make -j 4; make test deploy; make test CC=x; make -f a test; make test-deploy",
          test=names_a_task,
          patterns={"task": lambda task: is_a_check(task) or task.isdigit() or task == "all"}),
    check("just|task", "-v -s --verbose --silent", "task...", "just lint test; task test:unit",
          "just; just test deploy; just --set a b test; task test A=b; task test -- a",
          unless="--", test=names_a_task),
    read_only("just", "-l --list --summary --unsorted", "", "just --list", "just; just --list a",
              when="-l --list --summary"),
    GlobalOptions("mise", "-C=folder --cd=folder -q --quiet", has_letters=False),
    check("mise run|r", PASSED_ON, "task mention+argument...",
          "mise run lint; mise run test:ci -- -run TestA ./cmd/...",
          "mise run; mise run deploy; mise run test ::: ship; mise run test -- -exec x",
          after_dashes=PASSED_ON, test=names_a_task),
    Form("mise", when=":::", effects=lambda _: [Unknown("runs several tasks")],
         examples=["mise run lint ::: deploy"], but_not=["mise run lint"]),
    wrapper("mise exec|x", "", "command", "mise exec -- go test",
            "mise exec -c ls; mise x go@1 -- a", test=lambda found: found.has("--"),
            untrusted="-c=script --command=script"),
    read_only("mise ls|list|current|which|where", "--json --current --installed", "text...",
              "mise ls", "mise env; mise install"),
    read_only("mise tasks", "--json --hidden", "list_them", "mise tasks; mise tasks ls",
              "mise tasks run a", patterns={"list_them": "ls"}),
    check("bazel|bazelisk build|test|coverage", """-k -c= --keep_going --compilation_mode= --jobs=
          --test_output= --test_filter= --verbose_failures --nocache_test_results""", "text...",
          "bazel test //... --test_output=errors", "bazel run //a; bazel test --run_under=a //b"),
    # Linters of files that any project has
    check("shellcheck", "-x -a -s= -S= -e= -f= --shell= --severity= --exclude= --format=",
          "read...", "shellcheck -x a.sh", "shellcheck --new a.sh"),
    formatter("shfmt", "-l -d -w -s -i= -c -b -n", "shfmt -d .", "shfmt --new ."),
    formatter("actionlint|hadolint|yamllint|markdownlint|codespell", "-s -q --strict --fix",
              "yamllint .", "actionlint -shellcheck=a; codespell ../..; codespell /usr/lib/a/b"),
    check("pre-commit run", "-a -v --all-files --verbose --files --show-diff-on-failure",
          "mention...", "pre-commit run --all-files", "pre-commit install; pre-commit run -c a"),
]
