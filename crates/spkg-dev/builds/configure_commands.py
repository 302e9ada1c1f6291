#!/usr/bin/env python3
"""Compares the configure, CMake and Meson commands in a store's build logs with Spack's."""

from __future__ import annotations

import argparse
import gzip
import json
import re
import shlex
import sys
from pathlib import Path


def logged_commands(prefix: Path, names: dict[Path, str]) -> list[list[str]]:
    """The commands of one build, with folders spelled `{stage}` and `{package}` as recorded."""
    log = gzip.decompress((prefix / ".spack/spack-build-out.txt.gz").read_bytes())
    text = re.sub(r"/[^\s'=;]*/spack-stage-[^/\s']+", "{stage}", log.decode(errors="replace"))
    for path, name in names.items():
        text = text.replace(str(path), f"{{{name}}}")
    return [shlex.split(line) for line in re.findall(r"^==> \[\S+\] (['/{].*)", text, re.MULTILINE)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("expected", type=Path, help="the recorded builds, as gzipped JSON")
    parser.add_argument("environment", help="the name of one of its environments")
    parser.add_argument("store", type=Path, help="a store that holds only that environment")
    args = parser.parse_args()

    names = {
        path.parents[1]: json.loads(path.read_text())["spec"]["nodes"][0]["name"]
        for path in args.store.resolve().glob("*/*/.spack/spec.json")
    }
    prefixes = {name: path for path, name in names.items()}
    recorded = json.loads(gzip.decompress(args.expected.read_bytes()))[args.environment]
    wanted = {name: built["configure"] for name, built in recorded.items() if built["configure"]}
    agreeing = 0
    for name, command in wanted.items():
        logged = logged_commands(prefixes[name], names) if name in prefixes else []
        if command in logged:
            agreeing += 1
        else:
            similar = [words for words in logged if words[0] == command[0]]
            print(f"{name}: Spack ran {command}\n  spkg ran {similar}")
    print(f"{args.environment}: {agreeing} of {len(wanted)} commands agree")
    sys.exit(agreeing != len(wanted))


if __name__ == "__main__":
    main()
