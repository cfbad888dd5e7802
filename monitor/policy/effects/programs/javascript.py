"""JavaScript's package managers, test runners, linters and builders."""

from monitor.policy.effects.forms import Arguments, Form, GlobalOptions
from monitor.policy.effects.model import Unknown
from monitor.policy.effects.programs.tasks import (
    PASSED_ON,
    PUBLISHES,
    check,
    formatter,
    is_a_check,
    names_a_task,
    read_only,
    version,
)

NODE_TOOLS = "jest|vitest|mocha|ava|playwright|tsc|vue-tsc|eslint|prettier|biome|oxlint|vite|nx"
NODE_TOOLS += "|stylelint|next|nuxt|astro|ng|svelte-check|turbo|webpack|rollup|tsup|oxfmt|knip"
_WORKSPACES = "-s --silent -w= --workspace= --workspaces --if-present"
_RUN = f"{PASSED_ON} {_WORKSPACES}"
_TESTS = """
    -t= -g= -i -u -b --run --ci --bail --verbose --silent --coverage --no-coverage --runInBand
    --watch --watchAll --no-watch --passWithNoTests --testNamePattern= --testPathPattern= --grep=
    --testPathPatterns= --maxWorkers= --workers= --testTimeout= --timeout= --retries= --project=
    --detectOpenHandles --forceExit --no-cache --onlyChanged --changed --findRelatedTests --list
    --listTests --recursive --exit --updateSnapshot --update --no-color --reporter=reporter
    --config=mention --selectProjects= --testPathIgnorePatterns= --no-file-parallelism --shard=
"""
_PASSED_ON = f"{PASSED_ON} {_TESTS}"
_LINTERS = """
    -c=read -l -w --config=read --fix --check --write --quiet --cache --ext= --max-warnings=
    --list-different --ignore-unknown --ignore-path=read --log-level= --no-color --format=reporter
    -f=reporter
    --no-error-on-unmatched-pattern --report-unused-disable-directives
"""
# Any other reporter is a module to load.
_REPORTER = {"reporter": "default|verbose|basic|dot|line|list|spec|min|tap|json|stylish|unix"}


def _starts_with_a_check(found: Arguments) -> bool:
    return any(is_a_check(word.text) for word in found.operands[:1])


# fmt: off
ROWS = [
    version(f"npm|npx|pnpm|yarn|bun|deno|node|{NODE_TOOLS}", "--version|-v"),
    GlobalOptions("npm", f"{_WORKSPACES} --prefix=folder"),
    GlobalOptions("pnpm", "-s -r -w --silent --recursive -F= --filter= -C=folder --dir=folder"),
    GlobalOptions("yarn|bun", "-s --silent --cwd=folder"),
    check("npm|pnpm|yarn|bun run|run-script", _RUN, "task mention+argument...",
          "npm run test; npm run test:unit -- -t a src/a.ts; pnpm --filter web run build",
          "npm run deploy; npm run build:publish; npm run test --script-shell=a; npm run",
          after_dashes=_PASSED_ON, test=names_a_task, patterns=_REPORTER),
    check("npm test|t", _RUN, "mention+argument...", "npm test -- --coverage",
          "npm test --node-options=a; npm test -- --require a", after_dashes=_PASSED_ON,
          patterns=_REPORTER),
    check("pnpm|yarn", f"{PASSED_ON} -r --recursive -F= -C=folder --dir=folder --cwd=folder",
          "task mention+argument...", "pnpm lint; yarn test --ci; pnpm -r --filter web build",
          "yarn; pnpm publish; yarn deploy", after_dashes=PASSED_ON, test=_starts_with_a_check),
    check("yarn workspace", PASSED_ON, "text task", "yarn workspace web test",
          "yarn workspace web publish", test=lambda found: len(found.operands) > 1),
    check("turbo", "-F= --filter= --force --continue --concurrency= --affected", "task...",
          "turbo run lint test; turbo build", "turbo run test deploy; turbo",
          test=names_a_task, patterns={"task": lambda task: task == "run" or is_a_check(task)}),
    check("nx test|lint|build|typecheck", "--skip-nx-cache --verbose", "text", "nx test web",
          "nx deploy web; nx test web --command=a"),
    # npm takes options for itself even after the command's name, unless -- comes first.
    Form("npm exec|x", when="--package --call --registry --node-options --script-shell",
         effects=lambda _: [Unknown("tells npm what to run", needs_exact_rule=False)],
         examples=["npm exec jest --package=a"], but_not=["npm exec -- jest --call"]),
    Form("bun|deno run|repl", "", "mention...", runs_anything=True,
         test=lambda found: not _starts_with_a_check(found),
         examples=["deno run a.ts"], but_not=["bun run test"]),
    check("jest|vitest|mocha|ava", _TESTS, "mention...", "jest --ci src; vitest run -t a",
          "jest --globalSetup=a; mocha --require a; vitest --reporter=./a.js; vitest init browser",
          unless="init", patterns=_REPORTER),
    check("playwright|bun|deno test", _TESTS, "mention...", "playwright test --project=a; bun test",
          "playwright install; bun test --preload a; deno test -A", patterns=_REPORTER),
    check("node --test", "--test-only --test-name-pattern=", "mention...", "node --test test/",
          "node a.js --test; node --test --import a"),
    check("node --check|-c", "", "read", "node --check a.js", "node --check -r ./a.js b.js"),
    check("knip", "--production --strict", "", "knip", "knip --fix"),
    formatter("deno lint|fmt|check", "--check --fix", "deno fmt --check", "deno run a"),
    check("deno task", "", "task", "deno task test", "deno task deploy"),
    check("tsc|vue-tsc|tsgo|svelte-check", """-b -p=mention --build --project=mention --noEmit
          --pretty --strict --skipLibCheck --incremental --listFiles --showConfig --force
          --target= --module= --moduleResolution= --lib= --jsx= --esModuleInterop --allowJs
          --noUnusedLocals --tsconfig=mention --outDir=write+output""", "mention...",
          "tsc --noEmit -p .", "tsc --outDir /usr/bin; tsc -b --clean"),
    formatter("eslint|prettier|oxlint|oxfmt|stylelint", _LINTERS,
              "eslint --fix src; prettier --check .", "eslint -o a .; prettier -w ~/.bashrc",
              patterns=_REPORTER),
    formatter("biome check|lint|format|ci", "--write --fix --staged --changed",
              "biome check --write .", "biome migrate"),
    check("vite|next|nuxt|astro|ng build|lint|check|typecheck|test", "--mode= --watch --fix", "",
          "vite build; next lint", "vite build --outDir / --emptyOutDir; next dev"),
    check("webpack|rollup|tsup", "-c --mode=", "", "webpack --mode production", "webpack serve"),
    read_only("npm|pnpm ls|list|why|explain|outdated|root|prefix",
              "-g -a -l -p --global --all --long --json --parseable --depth= --omit= --prod --dev",
              "text...", "npm ls --depth=0; pnpm why react", "npm ls --registry=a; npm link"),
    read_only("npm|pnpm view|info|show", "--json", "package text...", "npm view react version",
              "npm view https://a.test/b; npm view a/b",
              patterns={"package": r"(?:@[\w.-]+/)?\w[\w.-]*(?:@[\w.^~-]+)?"}),
    read_only("yarn list|why", "--depth= --pattern= --json", "text", "yarn why a", "yarn add a"),
    check("npm|pnpm audit", "--json --audit-level= --omit= --prod", "", "npm audit",
          "npm audit fix; pnpm audit --fix"),
    Form("npm|pnpm|yarn|bun|deno|lerna|jsr|vsce|changeset publish", unless="--dry-run --help",
         warns=PUBLISHES, examples=["npm publish"], but_not=["npm publish --dry-run"]),
    Form("yarn npm publish", warns=PUBLISHES,
         examples=["yarn npm publish"], but_not=["yarn npm info"]),
    Form("npm|pnpm|yarn unpublish|deprecate", unless="--dry-run --help",
         warns="withdraws a published package",
         examples=["npm unpublish a@1"], but_not=["npm rm a"]),
]
