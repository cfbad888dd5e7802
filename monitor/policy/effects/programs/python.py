"""Python's test runners, linters, builders and package managers."""

import re

from monitor.policy.effects.forms import Form, GlobalOptions
from monitor.policy.effects.programs.tasks import (
    PASSED_ON,
    PUBLISHES,
    check,
    formatter,
    is_a_check,
    names_a_task,
    read_only,
    version,
    wrapper,
)

# Not --basetemp, which pytest empties, nor -o and -c, which can give it any option.
_PYTEST = """
    -v -q -x -s -l -k= -m= -n= -r= -W= -p=plugin --verbose --quiet --exitfirst --maxfail= --tb=
    --lf --ff --nf --sw --last-failed --failed-first --stepwise --co --collect-only --no-header
    --no-summary --durations= --durations-min= --showlocals --capture= --color= --disable-warnings
    --strict-markers --ignore= --ignore-glob= --deselect= --doctest-modules --timeout= --dist=
    --numprocesses= --cov --no-cov --cov-branch --cov-report=report --cov-fail-under= --runxfail
    --junitxml=write+output --junit-xml=write+output --log-level= --log-cli-level= --fixtures
    --markers --setup-show --import-mode= --asyncio-mode= --reuse-db --full-trace
    --cache-clear --snapshot-update --benchmark-skip --benchmark-disable --reruns= --create-db
"""
_PYTEST_PATTERNS = {"plugin": r"no:\w+", "report": r"term(?:-missing)?(?::skip-covered)?|html|xml|"}
_RUFF = """
    -q -n --quiet --no-cache --fix --no-fix --unsafe-fixes --diff --check --preview --select=
    --ignore= --extend-select= --exclude= --output-format= --statistics --show-fixes --line-length=
    --target-version= --exit-zero --force-exclude
"""
_TYPES = """
    -p= -m= --strict --ignore-missing-imports --no-incremental --pretty --show-error-codes
    --no-error-summary --check-untyped-defs --disallow-untyped-defs --python-version= --exclude=
    --follow-imports= --explicit-package-bases --warn-unused-ignores --config-file=read --outputjson
    --no-pretty --warn-unreachable --show-column-numbers --no-color-output --namespace-packages
"""
_PIP_LIST = """
    -v -f -l -e --verbose --files --local --user --editable --format= --not-required --all
    --exclude-editable --disable-pip-version-check
"""


def _are_checks(environments: str) -> bool:
    """For tox and nox, whose `py312` runs the tests."""
    names = re.sub(r"\bpy(?:py)?[\d.]*(?![a-z])", "test", environments).split(",")
    return all(map(is_a_check, names))


# fmt: off
ROWS = [
    version("pip|uv|poetry|pdm|hatch|pipenv|pipx|pytest|ruff|mypy|pyright|black|isort|flake8|tox"),
    check("pytest|py.test", _PYTEST, "mention...", "pytest -xq tests/a.py::test_b -k 'a or b'",
          "pytest --basetemp=/app; pytest -p evil; pytest --junitxml=/etc/a; pytest -o addopts=a",
          patterns=_PYTEST_PATTERNS),
    check("unittest", "-v -q -f -b -k= -s=mention -p= -t=mention --verbose --failfast",
          "mention...", "unittest discover -s tests", "unittest --new"),
    check("doctest", "-v -f", "mention...", "doctest -v a.py", "doctest --new a.py"),
    version("python", "-V"),
    check("uv lock", "--check --locked", "", "uv lock --check", "uv lock",
          when="--check --locked"),
    check("uv tree", "-d= --depth= --package= --invert --frozen", "", "uv tree", "uv tree -U"),
    check("mkdocs build", "-s -q --strict", "", "mkdocs build --strict", "mkdocs build -d /app"),
    check("python -m compileall|py_compile", "-q -f", "mention...", "python -m py_compile a.py",
          "python -m compileall -d a b"),
    check("python -m build", "-s -w -n --sdist --wheel --no-isolation -o=write+output", "mention",
          "python -m build", "python -m build -o /usr/bin"),
    check("python manage.py|./manage.py test|check", "-v= -k= --keepdb --failfast --parallel",
          "mention...", "python manage.py test shop", "python manage.py flush"),
    check("coverage report|html|xml|json", "-m -i --show-missing --skip-covered --fail-under=",
          "mention...", "coverage report -m", "coverage erase; coverage xml -o /etc/a"),
    wrapper("coverage run", "-m -a -p --branch --append --source=", "command+tests",
            "coverage run -m pytest", "coverage run a.py; coverage run -m ls", when="-m",
            patterns={"tests": "pytest|unittest"}),
    formatter("ruff check|format", _RUFF, "ruff check --fix .; ruff format --check",
              "ruff clean; ruff check -o a; ruff check --fix /; ruff format ~"),
    formatter("black|isort|flake8|pylint|pyflakes|pycodestyle|pydocstyle|bandit|vulture",
              """-q -v -r -l -E --quiet --verbose --check --check-only --diff --line-length=
              --max-line-length= --select= --ignore= --extend-ignore= --exclude= --disable=
              --enable= --profile= --errors-only --count --statistics --show-source""",
              "black --check .; flake8 src", "pylint --init-hook=a b; flake8 --output-file=a"),
    check("mypy|pyright|basedpyright", _TYPES, "mention...", "mypy --strict src",
          "mypy --install-types; mypy --python-executable a b"),
    check("ty|pyrefly check", "--output-format=", "mention...", "ty check", "ty server"),
    check("tox", "-e=names -p -q -v --parallel", "mode", "tox; tox run -e py312,lint",
          "tox -e release; tox -e lint,publish; tox exec -- ls; tox -x a=b",
          patterns={"names": _are_checks, "mode": "run|r|run-parallel|p"}),
    check("nox", "-s=names -e=names --session=names -r -R", "names...", "nox -s lint tests-3.12",
          "nox -s lint release; nox -f a.py; nox", when="-s -e --session",
          patterns={"names": _are_checks}),
    check("invoke|inv|poe", "", "task...", "invoke lint test", "invoke test deploy; poe",
          test=names_a_task),
    check("pdm|hatch|pipenv run test|lint|fmt|format|check|typecheck", PASSED_ON,
          "mention+argument...", "pdm run test -k a", "hatch run deploy"),
    check("uv|poetry|pdm|hatch build", "-q --sdist --wheel", "", "uv build", "uv build -o /bin"),
    check("hatch test|fmt", "--check --cover --all", "mention...", "hatch test", "hatch test -i a"),
    check("poetry check", "--lock --strict", "", "poetry check", "poetry install"),
    GlobalOptions("uv", "-q --quiet --offline --directory=folder", untrusted="--project=mention"),
    read_only("pip list|show|freeze|check", _PIP_LIST, "text...", "pip list; pip3 show -f httpx",
              "pip install a; pip config list; pip list --log a; pip --python a list"),
    read_only("uv pip list|show|freeze|check|tree", _PIP_LIST, "text...", "uv pip list",
              "uv pip install a; uv pip list --python ./a"),
    read_only("poetry show", "-t --tree --why --top-level", "text", "poetry show --tree",
              "poetry config --list"),
    Form("uv|poetry|pdm|hatch|flit|rye|maturin publish", unless="--dry-run --help", warns=PUBLISHES,
         examples=["uv publish", "poetry publish --build"], but_not=["poetry publish --dry-run"]),
    Form("twine upload", unless="--help", warns=PUBLISHES,
         examples=["twine upload dist/*"], but_not=["twine check dist/*"]),
]
