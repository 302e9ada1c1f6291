"""Asks a recipe for the versions of files, which mostly means running each of them."""

from __future__ import annotations

import os
import re
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from spkg_runtime import inputs

_MOST_AT_ONCE = 8


def versions_of(recipe: Any, files: list[str]) -> list[Any]:
    """The version of each file, or something false if it has none."""

    def version_of(path: str) -> Any:
        try:
            return recipe.determine_version(path)
        except Exception:  # A file with a fitting name may be any other program.
            return None

    # A compiler may have hundreds of programs. Its recipe only runs them, whereas another's may
    # read the file's name, or change the process in a way that threads cannot share.
    if "compiler" not in recipe.tags:
        return list(map(version_of, files))
    programs = list(map(_program_behind, files))
    path_of = dict(zip(programs, files))
    threads = min(len(os.sched_getaffinity(0)) + 1, _MOST_AT_ONCE)
    with inputs.paused(), ThreadPoolExecutor(threads) as pool:
        versions = dict(zip(path_of, pool.map(version_of, path_of.values())))
    return [versions[program] for program in programs]


def _program_behind(path: str) -> str:
    """The same for `llvm-ar` and `llvm-ar-14` if both lead to one file called `llvm-ar`.

    A file with another name, such as `ccache`, may act by the name under which it is called.
    """
    real = os.path.realpath(path)
    name = re.sub(r"-\d+$", "", os.path.basename(path))
    return real if os.path.basename(real) == name else path
