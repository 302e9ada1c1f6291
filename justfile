# List the recipes
default:
    @just --list

# Everything that CI checks
ci: lint test test-slow

# Check formatting, lints and types
lint: lint-rust lint-python

# rustfmt and clippy
lint-rust:
    cargo fmt --all --check
    cargo clippy --workspace --all-targets -- -D warnings

# ruff and mypy
lint-python:
    ruff check .
    ruff format --check .
    mypy

# Format Rust and Python
fmt:
    cargo fmt --all
    ruff check --select I --fix .
    ruff format .

# Build a tarball and a wheel for glibc 2.28 in target/dist, and check them
dist:
    python3 -m venv target/dist-tools
    target/dist-tools/bin/pip install --quiet --requirement packaging/requirements.txt
    PATH="$PWD/target/dist-tools/bin:$PATH" python3 packaging/dist.py

# Write docs/reference again from the code
docs:
    SPKG_UPDATE_DOCS=1 cargo test -p spkg --test it manual::reference

# Time whole solves beside Spack's. RECIPES is a checkout of spack-packages; pass a `spack` executable too
bench-solve recipes *args:
    cargo build --release -p spkg -p spkg-dev
    target/release/spkg-dev benchmark target/release/spkg {{ recipes }} {{ args }}

# Solve every package of RECIPES, and check each graph
check-roots recipes *args:
    cargo build --release -p spkg -p spkg-dev
    target/release/spkg-dev roots target/release/spkg {{ recipes }} {{ args }}

# Compare the criteria of each recorded solve with Spack's
check-costs conformance recipes *args:
    cargo build --release -p spkg -p spkg-dev
    target/release/spkg-dev costs target/release/spkg {{ conformance }} {{ recipes }} {{ args }}

# Accept the solver's present explanations as the snapshots; read the diff
update-explanations:
    INSTA_UPDATE=always cargo test -p solver-tests scenarios

# Time installs. RECIPES is a checkout of spack-packages; pass `--spack PROGRAM` to time Spack too
bench-install recipes *args:
    cargo build --release -p spkg -p spkg-dev
    target/release/spkg-dev bench-install target/release/spkg {{ recipes }} {{ args }}

# Kill installs at random points, and run eight at once, this many times each
stress-install rounds="200" seed="1":
    SPKG_TEST_ROUNDS={{ rounds }} SPKG_TEST_SEED={{ seed }} cargo test -p spkg --test it -- killed_at_random_points eight_installs_at_once

# Fuzz the named parsers, or all, for some seconds each. Needs `cargo install --locked cargo-fuzz` and a C++ compiler
fuzz seconds="300" *targets:
    cargo run -p spkg-properties --example samples fuzz/corpus
    mkdir -p fuzz/corpus/elf && echo 'int main(void) {}' | cc -xc - -Wl,-rpath,/opt/lib -o fuzz/corpus/elf/sample
    for target in {{ if targets == "" { "$(cargo fuzz list)" } else { targets } }}; do \
        cargo fuzz run --sanitizer none --debug-assertions "$target" -- -max_total_time={{ seconds }} -timeout=10 -rss_limit_mb=1024 || exit; \
    done

# Run random commands from two users, with kills and a full disk, and check that nothing is lost. Needs root
stress-accidents rounds="2000" seed="1":
    cargo build --release -p spkg
    SPKG_TEST_PROGRAM="$PWD/target/release/spkg" SPKG_TEST_ROUNDS={{ rounds }} SPKG_TEST_SEED={{ seed }} cargo test -p spkg --test it -- --ignored --nocapture two_users_survive

# The first suite: needs only Rust, a C compiler, make and python3
test *args:
    cargo test --workspace {{ args }}

# The second suite: needs the packages in .ci/debian-packages.txt
test-slow *args:
    cargo test --workspace {{ args }} -- --ignored

# Load the Spack configuration files in checkouts of sites' repositories
site-files *folders:
    cargo build --release -p spkg
    cargo run --release -p spkg-dev -- site-files target/release/spkg {{ folders }}

# Time every command in a usual site and a tenfold one; `just bench-commands --help` says more
bench-commands *args:
    cargo build --release -p spkg -p spkg-dev
    target/release/spkg-dev bench-commands target/release/spkg {{ args }}

# Compare the bundled ROCm stacks with the record, or with `--checkout DIR --record NAME` Spack's own
conformance-rocm conformance *args:
    cargo build --release -p spkg
    cargo run --release -p spkg-dev -- rocm target/release/spkg {{ conformance }} {{ args }}

# Build clFFT from a real archive and check a transform
conformance-clfft archive sha256:
    cargo build --release -p spkg
    cargo run --release -p spkg-dev -- clfft target/release/spkg {{ archive }} {{ sha256 }}

# Concretize the Linux stacks of a spack-packages checkout
stacks recipes *args:
    cargo build --release -p spkg
    cargo run --release -p spkg-dev -- stacks target/release/spkg {{ recipes }} {{ args }}

# Time a solve against a large binary cache, and an environment's install from one beside Spack's
bench-caches recipes manifest sources *args:
    cargo build --release -p spkg
    cargo run --release -p spkg-dev -- benchmark target/release/spkg {{ recipes }} --only "binary cache"
    cargo run --release -p spkg-dev -- bench-cache-install target/release/spkg {{ recipes }} {{ manifest }} {{ sources }} {{ args }}

# Time pushes to a registry and a bucket, and installs from them. Needs root; pass `--spack PROGRAM` to time Spack too
bench-remote-caches recipes manifest sources folder *args:
    cargo build --release -p spkg
    crates/spkg-dev/caches/remote.py target/release/spkg {{ quote(recipes) }} {{ quote(manifest) }} {{ quote(sources) }} {{ quote(folder) }} {{ args }}

# Build real packages from a checkout of spack-packages and a source mirror, and use each
real-builds recipes mirror folder:
    cargo build --release -p spkg
    crates/spkg-dev/builds/run.py target/release/spkg {{ quote(recipes) }} {{ quote(mirror) }} {{ quote(folder) }}

# Compare module trees with those that Spack wrote
conformance-modules conformance recipes *args:
    cargo build --release -p spkg
    cargo run --release -p spkg-dev -- modules target/release/spkg {{ conformance }} {{ recipes }} {{ args }}

# Time module refreshes of 219 and 5,000 specs, and `load`
bench-modules conformance recipes *args:
    cargo build --release -p spkg
    cargo run --release -p spkg-dev -- bench-modules target/release/spkg {{ conformance }} {{ recipes }} {{ args }}
