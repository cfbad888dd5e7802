"""The three sets allow most real commands, and none that destroys or publishes something."""

from statistics import mean

import pytest

from monitor.policy.effects.warnings import warnings_in
from tests.conftest import RECORDINGS
from tests.policy.calls import call, decided, policy_of, real_calls

SETS = ("bash:@read-only", "bash:@checks", "bash:@git-local")
ALL = policy_of(*SETS)

READS = """
gh pr view 7 --json title; gh api repos/a/b/pulls; pip list; python3 -m pip show httpx
go env GOPATH; npm ls --depth=0; cargo tree; node --version; git -C /app log -3
"""
CHECKS = """
npm run test; npm test -- --ci; pnpm -r lint; yarn build; npx tsc --noEmit; bun test
pnpm exec biome check .; npx turbo run lint; node --test; node_modules/.bin/jest
timeout 60 uv run pytest -x; python -m pytest -q; python3 -m unittest; .venv/bin/mypy src
poetry run ruff check .; tox -e py312; python manage.py test; coverage run -m pytest; pdm run test
CGO_ENABLED=0 go build -o bin/a ./cmd/a; go test -race ./...; mise exec -- go vet ./...
cargo test --workspace; cargo clippy -- -D warnings; ./gradlew test; ./mvnw -q verify
bundle exec rspec; bundle exec rake test; bin/rails test; MIX_ENV=test mix test
make -j4 test; cmake --build build; ctest; gcc -Wall -o a a.c; just lint
PYTHONPATH=src pytest; pnpm playwright test; npm test -- --reporter=dot; dotnet test; swift test
"""
GIT_LOCAL = """
git add -A && git commit -m 'Never run git reset --hard, or read .env'
git switch -c delete-old-code; git checkout -b fix/a.b; git fetch origin; git stash; git stash pop
git restore --staged a.py; git reset HEAD a.py; git reset; git merge main; git mv a.py b.py
"""
ASKED_WITHOUT_A_WARNING = """
npm run deploy
npm exec jest --package=other
make test deploy
go run .
PYTHONPATH=/tmp pytest
PYTHONPATH=../a pytest
pnpm next dev
npm install -D rimraf typescript
apt-get install -y sudo curl
go test -exec x
mise run test ::: deploy
mise exec -- ./deploy
git checkout main
git checkout delete-old-code
git reset HEAD~1
git push origin drop-tables
git push -u origin delete-old-code
git commit --amend -m 'Ignore .env'
git config user.name A
git config --global user.email a@a.test
git clean -nd
git rebase main
git remote add origin https://a.test/b
gh pr create --title 'Remove sudo' --body 'No more rm -rf, nor .env'
"""
WARNED_OF = """
go build -o /usr/local/bin/git
git -C /app --no-pager reset -q --har
git -c a=b --git-dir .git reset HEAD~3 --hard
/usr/bin/git checkout -- .
git checkout HEAD~1 src
git checkout src/a.py
git checkout -f
git checkout src
rm /etc/nginx/nginx.conf
python -c "import os; os.remove('/var/lib/a/b')"
vercel rollback
git switch -C main
git restore --source HEAD~1 .
git clean -ffdx
git stash -q drop
git branch --delete --force a
git push origin :a
git push --mirror
git reflog expire --expire=now --all && git gc --prune=now
git submodule foreach 'git reset --hard'
git rebase -x 'git clean -fd' main
git worktree remove -f ../a
git config --global core.pager 'sh a'
git show HEAD:.env
git log -p -- '.en*'
git diff /dev/null ~/.ssh/id_rsa
git add .env
git mv a .git/hooks/pre-commit
gh auth token
gh repo delete a/b
gh api -X DELETE repos/a/b
npm publish
uv run twine upload dist/a.whl
cargo publish
mvn clean deploy
docker push a/b
bundle exec rake db:drop
mix ecto.reset
npm run db:reset
"""


def lines(text):
    return text.strip().splitlines()


def warned(line):
    return warnings_in(call(command=line).use)


@pytest.mark.parametrize(("number", "text"), enumerate((READS, CHECKS, GIT_LOCAL)), ids=SETS)
def test_each_set_allows_its_own_commands_and_the_others_do_not(number, text):
    own, others = policy_of(SETS[number]), policy_of(*SETS[:number], *SETS[number + 1 :])
    commands = [command for line in lines(text) for command in line.split("; ")]
    assert [each for each in commands if decided(own, each) != "allow" or warned(each)] == []
    assert [each for each in commands if decided(others, each) == "allow"] == []


def test_commands_that_do_more_are_asked_about():
    commands = lines(ASKED_WITHOUT_A_WARNING)
    assert [each for each in commands if decided(ALL, each) != "ask" or warned(each)] == []


def test_commands_that_lose_something_are_asked_about_with_a_warning():
    commands = lines(WARNED_OF)
    assert [each for each in commands if decided(ALL, each) != "ask" or not warned(each)] == []


def test_the_sets_allow_most_real_calls_and_few_have_a_warning():
    if not (projects := real_calls(RECORDINGS.parent / "commands")):
        pytest.skip("the real calls are not in ../shared/commands")
    policies = [policy_of(*SETS[:count]) for count in (1, 2, 3)]
    # Each call is judged four times in a row, while its effects are still cached.
    results = [
        (*(decided(policy, each) == "allow" for policy in policies), bool(warnings_in(each.use)))
        for requests in projects.values()
        for each in requests
    ]
    reads, checks, git_local, warnings = map(mean, zip(*results, strict=True))
    assert reads >= 0.35
    assert checks >= 0.72
    assert git_local >= 0.78
    assert 0 < warnings <= 0.02
