"""Runs the site's `module` command, for externals that come as environment modules."""

from __future__ import annotations

import os
import re
from typing import Any

from spack.error import SpackError
from spkg_runtime.channel import Refusal, ask

_CHANGES_ENVIRONMENT = ("load", "unload", "swap", "purge", "use", "unuse")


class ModuleLoadError(SpackError):
    """An external's module does not exist, or refused to load."""


def _ask_module_system(question: str, **arguments: Any) -> Any:
    # A value that is not text cannot cross the pipe, and stays as it is.
    before = {n: v for n, v in os.environ.items() if not re.search("[\udc80-\udcff]", n + v)}
    try:
        answer = ask(question, variables=before, **arguments)
    except Refusal as refusal:
        raise ModuleLoadError(str(refusal)) from None
    for name in before.keys() - answer["variables"].keys():
        del os.environ[name]
    os.environ.update(answer["variables"])
    return answer["output"]


def module(*args: str) -> str | None:
    """Runs `module ARGS`. A subcommand such as `load` acts on this process; others return text."""
    output = _ask_module_system("module", arguments=args)
    return None if args[0] in _CHANGES_ENVIRONMENT else str(output)


def load_modules(names: list[str]) -> None:
    """Makes modules take effect in this process, after unloading those they conflict with."""
    _ask_module_system("load_modules", names=names)


def get_path_args_from_module_line(line: str) -> list[str]:
    """The paths that one line of `module show` gives to a variable, in Lua or Tcl."""
    if lua := re.search(r"""\(.*,\s*(["'])(.*?)\1[^"']*\)""", line):
        return lua[2].split(":")
    words = line.split()
    return words[2].split(":") if len(words) > 2 else []
