"""Go's own commands, and its usual linters."""

from monitor.policy.effects.forms import Form, GlobalOptions
from monitor.policy.effects.programs.tasks import (
    PUBLISHES,
    check,
    formatter,
    read_only,
    rewritten,
    version,
)


def _either_dash(options: str) -> str:
    """Go takes `--tags` as well as `-tags`."""
    return " ".join(f"{option} -{option}" for option in options.split())


# Not -exec, -toolexec, -vettool or most of -ldflags, each of which names a program to run.
_BUILD = _either_dash("""
    -C=folder -a -n -v -x -p= -race -msan -asan -cover -covermode= -coverpkg= -tags= -mod= -trimpath
    -buildvcs -json -ldflags=linker -gcflags=compiler -o=write+output
""")
_TEST = _BUILD + " " + _either_dash("""
    -c -run= -skip= -count= -timeout= -short -failfast -parallel= -shuffle= -cpu= -list= -vet=
    -bench= -benchtime= -benchmem -fuzz= -fuzztime= -fullpath -coverprofile=write+output
    -cpuprofile=write+output -memprofile=write+output -trace=write+output
""")  # fmt: skip
_FLAGS = {
    "linker": r"(?:(?:-s|-w|-X[ =][\w./-]+=[\w.+:-]*)(?: +|$))*",
    "compiler": r"(?:all=)?(?:-[mNl](?:=\d)?(?: +|$))*",
}
_GOLANGCI = """
    -v -n -E= -D= -c=read --verbose --new --fix --fast --fast-only --config=read --no-config
    --enable= --disable= --enable-only= --disable-all --enable-all --default= --timeout= --tests
    --build-tags= --new-from-rev= --new-from-merge-base= --max-issues-per-linter= --max-same-issues=
    --issues-exit-code= --out-format=format --color= --diff --allow-parallel-runners
"""

# fmt: off
ROWS = [
    GlobalOptions("go", "-C=folder", has_letters=False),
    GlobalOptions("staticcheck|govulncheck|goimports|gofumpt|gofmt", has_letters=False),
    version("go|golangci-lint", "version|--version"),
    check("go test", _TEST, "mention...", "go test -race -run 'A|B' --tags=x -count=1 ./...",
          "go test -exec x; go test -c -o /usr/bin/a; go test -args -x", patterns=_FLAGS),
    check("go build|vet", _BUILD, "mention...",
          "go build -o bin/a ./cmd/a; go build -ldflags='-s -w' -o /dev/null; go vet ./...",
          "go build -o /usr/local/bin/git; go build -o ../a; go build -o .git/hooks/pre-commit; "
          "go build -ldflags=-extld=a; go vet -vettool=a", patterns=_FLAGS),
    formatter("go fmt", "-n -x", "go fmt ./...", "go fix ./..."),
    check("go mod tidy|verify|download", "-v -x -e -diff", "", "go mod tidy", "go mod edit -go=1"),
    check("go tool cover", "-func=read -html=read -o=write+output", "", "go tool cover -func=c.out",
          "go tool cover -html=c.out -o /etc/a"),
    read_only("gofmt|goimports|gofumpt", "-l -d -s -e", "read...", "gofmt -l -s .", "gofmt -w .",
              unless="-w"),
    check("gofmt|goimports|gofumpt", "-l -d -s -e -w -local= -extra", "write...", "gofmt -s -w .",
          "gofmt -w -r 'a -> b' .; gofmt -l .", when="-w", effects=rewritten),
    check("golangci-lint run|fmt|linters", _GOLANGCI, "mention...", "golangci-lint run --fix ./...",
          "golangci-lint run --out-format json:/etc/a; golangci-lint cache clean",
          patterns={"format": r"[a-z-]+"}),
    check("staticcheck|govulncheck", "-checks= -tags= -test -show=", "mention...",
          "staticcheck ./...", "govulncheck -db https://a.test ./..."),
    read_only("go env", "-json -changed", "setting...", "go env GOPATH",
              "go env -w GOFLAGS=a; go env GOAUTH; go env",  # all of it may hold a proxy's password
              when="*", patterns={"setting": r"(?!GOAUTH|GOPROXY)[A-Z\d_]+"}),
    read_only("go list", "-m -e -f= -json -deps -test -u -versions -tags=", "text...",
              "go list -m all", "go list -toolexec a -export; go list -mod=mod"),
    read_only("go doc", "-all -src -short -u -c -cmd", "text...", "go doc -src io", "go doc -http"),
    read_only("go mod graph|why", "-m", "text...", "go mod why -m a", "go mod init a"),
    Form("go run|generate|tool", "", "mention...", runs_anything=True,
         examples=["go run ./cmd/a"], but_not=["go build"]),
    Form("goreleaser release|publish", unless="--snapshot --skip=*publish* --help", warns=PUBLISHES,
         examples=["goreleaser release --clean"], but_not=["goreleaser release --snapshot"]),
]
