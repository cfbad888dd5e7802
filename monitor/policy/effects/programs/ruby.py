"""Ruby's test runners, linters and package managers."""

from monitor.policy.effects.forms import Form
from monitor.policy.effects.programs.tasks import (
    PUBLISHES,
    check,
    formatter,
    names_a_task,
    read_only,
    version,
)

_FORMAT = {"format": "[pdj]|progress|documentation|json|simple|quiet"}  # others are classes to load

# fmt: off
ROWS = [
    version("ruby|gem|bundle|rake|rspec|rubocop", "--version|-v"),
    check("rspec|bin/rspec", """-b -e= -t= -f=format --backtrace --example= --tag= --format=format
          --fail-fast --only-failures --next-failure --seed= --order= --profile --dry-run --color
          --no-color""", "mention...", "rspec spec/a_spec.rb:12 -fd", "rspec -r ./a; rspec -o a",
          patterns=_FORMAT),
    formatter("rubocop|bin/rubocop|standardrb", """-a -A -D -P -f=format --autocorrect --fix
              --autocorrect-all --auto-correct --parallel --only= --except= --format=format
              --force-exclusion""",
              "rubocop -a app", "rubocop --require ./a", patterns=_FORMAT),
    check("rake|bin/rake", "-t -q --trace --quiet", "task...", "rake test; rake spec rubocop",
          "rake; rake test db:drop; rake test:db; rake test A=b; rake -e a test",
          test=names_a_task),
    check("rails|bin/rails test|test:system|test:all|test:models|test:controllers|test:integration",
          "-v -b -f -n= --verbose --backtrace --fail-fast --name= --seed=", "mention+path...",
          "bin/rails test test/a_test.rb:7", "rails test db:drop; rails test -e production",
          patterns={"path": r"(?:\./)?test(?:/[\w./:-]*)?"}),
    check("ruby -c", "", "read", "ruby -c a.rb", "ruby a.rb; ruby -c -r ./a b.rb"),
    check("ruby", "-w -I=folders -n=", "mention+test", "ruby -Ilib:test test/a_test.rb",
          "ruby -Itest a.rb; ruby -I/tmp test/a_test.rb", when="-I", unless="-e",
          patterns={"folders": "(?:lib|test|spec|:)+", "test": r"test/[\w/]+_test\.rb"}),
    check("rails|bin/rails routes|zeitwerk:check", "-g= -c=", "", "bin/rails routes -g user",
          "rails routes db:drop"),
    check("brakeman|bin/brakeman", "-q --quiet --no-pager", "", "brakeman -q", "brakeman -o a"),
    check("srb|steep tc|check", "", "", "srb tc", "srb init"),
    check("gem build", "", "mention", "gem build a.gemspec", "gem build a.gemspec -o /usr/bin/a"),
    read_only("gem list|which|contents", "-l -a --local --all", "text...", "gem list",
              "gem install a; gem list --source a"),
    check("bundle list|show|info|check|outdated", "--path --paths", "text",  # a Gemfile is code
          "bundle list", "bundle config; bundle install"),
    Form("rails runner|r|console|c", "", "mention...", runs_anything=True,
         examples=["rails runner a.rb"], but_not=["rails test"]),
    Form("gem push", unless="--help", warns=PUBLISHES,
         examples=["gem push a.gem"], but_not=["gem build a.gemspec"]),
    Form("rake", when="release", warns=PUBLISHES,
         examples=["rake release"], but_not=["rake build"]),
]
