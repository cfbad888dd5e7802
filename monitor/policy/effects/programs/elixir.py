"""Elixir's mix, and Erlang's rebar3."""

from monitor.policy.effects.forms import Form
from monitor.policy.effects.programs.tasks import PUBLISHES, check, formatter, version

# Every mix task runs the project's mix.exs, so even those that only list are not read-only.
# fmt: off
ROWS = [
    version("mix|elixir|rebar3", "--version|-v"),
    check("mix test", """--trace --failed --stale --cover --force --no-compile --no-start --color
          --no-color --no-deps-check --warnings-as-errors --seed= --only= --include= --exclude=
          --max-failures= --max-cases= --timeout= --slowest= --repeat-until-failure=""",
          "mention...", "mix test test/a_test.exs:7 --seed 0", "mix do test + ecto.drop"),
    check("mix compile|deps.compile", """--force --verbose --warnings-as-errors --all-warnings
          --no-deps-check""", "text...", "mix compile --warnings-as-errors", "mix deps.get"),
    formatter("mix format", "--check-formatted --dry-run --force",
              "mix format --check-formatted", "mix format --dot-formatter a.exs"),
    check("mix credo", "-a --strict --all --format= --only= --ignore= --checks= --min-priority=",
          "mention...", "mix credo --strict", "mix credo gen.config", unless="gen.*"),
    check("mix dialyzer|sobelow|coveralls|coveralls.html|docs", "--quiet --format= --plt",
          "", "mix dialyzer --format short", "mix coveralls.post"),
    check("mix deps|deps.tree|deps.audit|hex.outdated|hex.audit|help|phx.routes", "--all", "text",
          "mix deps.tree", "mix deps.clean --all"),
    check("rebar3 compile|eunit|ct|dialyzer|xref", "-v", "", "rebar3 eunit", "rebar3 ct, shell"),
    Form("mix run|eval|do|cmd", "-e=code --eval=code", "mention...", runs_anything=True,
         examples=["mix run priv/seeds.exs"], but_not=["mix test"]),
    Form("mix hex.publish", unless="--dry-run", warns=PUBLISHES,
         examples=["mix hex.publish --yes"], but_not=["mix hex.build"]),
]
