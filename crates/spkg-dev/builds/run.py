#!/usr/bin/env python3
"""Builds real packages from unmodified recipes, and then uses each.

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
PRELUDE = r"""
c() {
    { printf '#include <%s>\n' $1; echo "int main() { $2 }"; } > main.c
    shift 2
    gcc -I$PREFIX/include -L$PREFIX/lib -Wl,-rpath,$PREFIX/lib main.c "$@" && ./a.out
}
"""


def prepare(work: Path, recipes: Path, mirror: Path, specs: list[str]) -> None:
    """Makes `work` an environment that keeps all it builds to itself."""
    own = {
        "specs": specs,
        "repos:": {"builtin": str(recipes / "repos/spack_repo/builtin")},
        "mirrors:": {"local": mirror.as_uri()},
        "config": {
            "install_tree": {"root": str(work / "store")},
            "build_stage:": [str(work / "stage")],
            "source_cache": str(work / "sources"),
        },
    }
    lines = (f"  {key}: {json.dumps(value)}\n" for key, value in own.items())
    work.mkdir(parents=True, exist_ok=True)
    (work / "spack.yaml").write_text((HERE / "spack.yaml").read_text() + "".join(lines))
    shutil.copy(HERE / "go.mod", work)
    os.environ.update(
        SPACK_DISABLE_LOCAL_CONFIG="1",
        XDG_CONFIG_HOME=str(work / "config"),
        XDG_DATA_HOME=str(work / "data"),
        PATH="/usr/bin:/bin",
        GOFLAGS=f"-modfile={work / 'go.mod'}",
        GOCACHE=str(work / "go-cache"),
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
    args = parser.parse_args()

    with open(HERE / "probes.tsv", encoding="utf-8") as table:
        rows = csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE)
        probes = {row["spec"]: row["probe"] for row in rows}
    prepare(args.work, args.recipes, args.mirror, list(probes))
    spkg = [str(args.spkg), "-e", str(args.work)]
    # Debian's luarocks cannot find its own modules on the LUA_PATH that the recipe of Lua sets.
    variables = {**os.environ, "LUA_PATH_5_3": ";;"}
    status = subprocess.run([*spkg, "install"], env=variables, check=False).returncode
    working = sum(works(spkg, spec, probe) for spec, probe in probes.items())
    print(f"{working} of {len(probes)} packages work; install exited with {status}")
    sys.exit(status != 0 or working != len(probes))


if __name__ == "__main__":
    main()
