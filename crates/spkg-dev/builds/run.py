#!/usr/bin/env python3
"""Builds real packages from unmodified recipes, uses each, and runs their stand-alone tests.

probes.tsv gives each spec a shell command, which runs in an empty folder with the spec loaded.
sources.tsv lists the archives that the mirror must hold, and where Debian or PyPI has each.
"""

from __future__ import annotations

import argparse
import csv
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent

#: Precedes each probe. `c HEADERS BODY FLAGS...` builds a program against the prefix, and runs it.
#: `globus HEADER MODULE` starts a library of the Globus toolkit, which starts those that it needs.
PRELUDE = r"""
c() {
    { printf '#include <%s>\n' $1; echo "int main() { $2 }"; } > main.c
    shift 2
    gcc -I$PREFIX/include -L$PREFIX/lib -Wl,-rpath,$PREFIX/lib main.c "$@" && ./a.out
}
globus() {
    c $1 "return globus_module_activate($2);" $(pkg-config --cflags --libs ${0%@*} globus-common) \
        -Wl,-rpath,$(pkg-config --variable=libdir globus-common)
}
"""


def table(name: str) -> list[dict[str, str]]:
    """The rows of one of the tables in this folder."""
    with open(HERE / name, encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def archive(mirror: Path, name: str) -> Path:
    """Where the mirror has an archive of sources.tsv."""
    [row] = (row for row in table("sources.tsv") if row["name"] == name)
    file = f"{row['sha256']}.{row['extension']}"
    return mirror / "_source-cache/archive" / file[:2] / file


def unpack_hyperfine(work: Path, mirror: Path) -> Path:
    """Unpacks Debian's hyperfine, with the patches that suit it to Debian's crates.

    Debian has none of the archives that the Cargo recipes name, so this one is a working copy.
    """
    source = work / "hyperfine"
    if source.exists():
        return source
    with tempfile.TemporaryDirectory(dir=work) as folder:
        shutil.unpack_archive(archive(mirror, "hyperfine"), folder)
        shutil.unpack_archive(archive(mirror, "hyperfine-patches"), folder)
        [unpacked] = Path(folder).glob("hyperfine-*")
        patches = Path(folder, "debian/patches")
        for name in (patches / "series").read_text().split():
            subprocess.run(["patch", "-sp1", "-i", patches / name], cwd=unpacked, check=True)
        # The lockfile names other releases of the crates than Debian has.
        (unpacked / "Cargo.lock").unlink()
        (unpacked / ".cargo").mkdir()
        shutil.copy(HERE / "cargo-config.toml", unpacked / ".cargo/config.toml")
        return unpacked.rename(source)


def prepare(work: Path, recipes: Path, mirror: Path, specs: list[str], sandbox: bool) -> None:
    """Makes `work` an environment that keeps all it builds to itself."""
    (work / "go").mkdir(parents=True, exist_ok=True)
    hyperfine = {"spec": "hyperfine@=1.15.0", "path": str(unpack_hyperfine(work, mirror))}
    own = {
        "specs": specs,
        "develop": {"hyperfine": hyperfine},
        "repos:": {"builtin": str(recipes / "repos/spack_repo/builtin")},
        "mirrors:": {"local": mirror.as_uri()},
        "config": {
            "install_tree": {"root": str(work / "store")},
            "build_stage:": [str(work / "stage")],
            "source_cache": str(work / "sources"),
            "test_stage": str(work / "tests"),
            "sandbox": {
                "enable": sandbox,
                "allow_network": False,
                "allow_read": ["/usr", "/etc", "/proc", "/sys", "/dev", str(HERE / "qwt.pri")],
                "allow_write": ["/dev/shm", str(work / "go")],
            },
        },
    }
    lines = (f"  {key}: {json.dumps(value)}\n" for key, value in own.items())
    (work / "spack.yaml").write_text((HERE / "spack.yaml").read_text() + "".join(lines))
    shutil.copy(HERE / "go.mod", work / "go")
    os.environ.update(
        SPACK_DISABLE_LOCAL_CONFIG="1",
        XDG_CONFIG_HOME=str(work / "config"),
        XDG_DATA_HOME=str(work / "data"),
        PATH="/usr/bin:/bin",
        GOFLAGS=f"-modfile={work / 'go/go.mod'}",
        GOCACHE=str(work / "go/cache"),
        QWT_LOCAL_PRI=str(HERE / "qwt.pri"),
        OMPI_MCA_mpi_yield_when_idle="1",
        OMPI_ALLOW_RUN_AS_ROOT="1",
        OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1",
    )


def works(spkg: list[str], spec: str, probe: str) -> bool:
    """Runs one probe, and shows its output if it fails."""
    load = 'PREFIX=$("$@" location -i "$0") && eval "$("$@" load --sh "$0")" || exit'
    with tempfile.TemporaryDirectory() as folder:
        command = ["bash", "-o", "pipefail", "-c", f"{load}{PRELUDE}{probe}", spec, *spkg]
        done = subprocess.run(command, cwd=folder, input="", capture_output=True, text=True)
    print("[x]" if done.returncode else "[+]", spec, flush=True)
    if done.returncode:
        print(f"`{probe}` exited with {done.returncode}\n{done.stdout}{done.stderr}", flush=True)
    return done.returncode == 0


def main() -> None:
    def absolute(path: str) -> Path:
        return Path(path).resolve()

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spkg", type=absolute, help="the executable")
    parser.add_argument("recipes", type=absolute, help="a checkout of spack-packages v2026.06.0")
    parser.add_argument("mirror", type=absolute, help="a source mirror")
    parser.add_argument("work", type=absolute, help="where to build; a second run resumes there")
    parser.add_argument("packages", nargs="*", help="build only the packages with these names")
    parser.add_argument("-j", "--jobs", type=int, help="run at most this many jobs at once")
    parser.add_argument("--sandbox", action="store_true", help="build in the sandbox, without TCP")
    args = parser.parse_args()

    probes = {row["spec"]: row["probe"] for row in table("probes.tsv")}
    specs = {spec.partition("@")[0]: spec for spec in probes}
    if unknown := set(args.packages) - set(specs):
        parser.error(f"probes.tsv does not list {', '.join(sorted(unknown))}")
    chosen = [specs[name] for name in args.packages or specs]
    prepare(args.work, args.recipes, args.mirror, list(probes), args.sandbox)
    spkg = [str(args.spkg), "-e", str(args.work)]
    # Debian's luarocks cannot find its own modules on the LUA_PATH that the recipe of Lua sets.
    variables = {**os.environ, "LUA_PATH_5_3": ";;"}
    jobs = [f"-j{args.jobs}"] if args.jobs else []
    install = [*spkg, "install", *jobs, *chosen]
    status = subprocess.run(install, env=variables, check=False).returncode
    working = sum(works(spkg, spec, probes[spec]) for spec in chosen)
    tests = subprocess.run([*spkg, "test", "run", *jobs, *chosen], check=False).returncode
    print(f"{working} of {len(chosen)} packages work")
    print(f"`install` exited with {status}, and `test run` with {tests}")
    sys.exit(status != 0 or tests != 0 or working != len(chosen))


if __name__ == "__main__":
    main()
