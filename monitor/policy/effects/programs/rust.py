"""Cargo and Rust's tools."""

from monitor.policy.effects.forms import Form, GlobalOptions
from monitor.policy.effects.programs.tasks import (
    PUBLISHES,
    check,
    formatter,
    read_only,
    rewritten,
    version,
)

# Not --config or -Z, with which cargo can be told to run any program.
_PACKAGES = """
    -q -v -p= -F= --quiet --verbose --package= --workspace --all --exclude= --features= --locked
    --all-features --no-default-features --frozen --offline --target= --manifest-path=mention
    --color=
"""
_BUILD = f"""{_PACKAGES}
    -r -j= --release --profile= --jobs= --lib --bins --bin= --tests --test= --benches --bench=
    --examples --example= --all-targets --doc --no-run --no-fail-fast --keep-going --no-deps
    --message-format= --document-private-items --timings --target-dir=write+output
"""
_HARNESS = """
    -q --quiet --nocapture --no-capture --show-output --exact --ignored --include-ignored --list
    --test-threads= --skip=
"""

# fmt: off
ROWS = [
    GlobalOptions("cargo", "+stable +beta +nightly -q -v --quiet --locked --frozen --offline",
                  untrusted="--config= -Z= -C=folder"),
    version("cargo|rustc|rustup|rustfmt", "--version|-V"),
    check("cargo build|b|check|c|doc", _BUILD, "", "cargo +nightly build --release -p a",
          "cargo build --config a=b; cargo doc --open; cargo build --target-dir /usr/bin"),
    check("cargo test|t|bench", _BUILD, "text...", "cargo test parse -- --nocapture",
          "cargo test -- --logfile a; cargo --config a=b test", after_dashes=_HARNESS),
    check("cargo nextest run|list", f"{_BUILD} -E= --no-capture --retries=", "text...",
          "cargo nextest run --workspace", "cargo nextest self update"),
    check("cargo clippy", f"{_BUILD} --fix", "", "cargo clippy --all-targets -- -D warnings",
          "cargo clippy -- -C linker=a; cargo clippy --fix --allow-dirty",
          after_dashes="-D= -W= -A= --deny= --warn= --allow=", effects=rewritten),
    check("cargo fmt", f"{_PACKAGES} --check", "", "cargo fmt --all -- --check",
          "cargo fmt -- --print-config default a", after_dashes="--check", effects=rewritten),
    check("cargo audit|machete|llvm-cov", "--workspace --all-features --summary-only", "",
          "cargo audit", "cargo audit fix; cargo llvm-cov clean"),
    check("cargo deny check", "", "text...", "cargo deny check licenses", "cargo deny init"),
    read_only("rustc --explain", "", "text", "rustc --explain E0308", "rustc a.rs"),
    formatter("rustfmt", "--check --edition=", "rustfmt a.rs", "rustfmt --emit a"),
    read_only("cargo tree|metadata|pkgid|locate-project", f"""{_PACKAGES} -d -i= -e= --duplicates
              --invert= --edges= --depth= --prefix= --no-deps --format-version=""", "",
              "cargo tree -i serde", "cargo tree --config a=b"),
    read_only("rustup toolchain|target|component list", "--installed", "", "rustup toolchain list",
              "rustup toolchain install nightly"),
    Form("cargo run|r", "", "mention...", runs_anything=True,
         examples=["cargo run --bin a"], but_not=["cargo build"]),
    Form("cargo publish", unless="--dry-run -n --help", warns=PUBLISHES,
         examples=["cargo publish"], but_not=["cargo publish --dry-run"]),
    Form("cargo|gem yank", unless="--undo --help", warns="withdraws a published package",
         examples=["cargo yank --version 1.0.0"], but_not=["cargo yank --undo"]),
]
