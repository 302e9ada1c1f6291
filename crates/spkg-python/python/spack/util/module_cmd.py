"""Runs the site's `module` command, for externals that come as environment modules."""

from __future__ import annotations

import os
import re
import shlex
import subprocess

from spack.error import SpackError
from spack.util.sourcing import environment_after

_CHANGES_ENVIRONMENT = ("load", "unload", "swap", "purge", "use", "unuse")


class ModuleLoadError(SpackError):
    """An external's module does not exist, or refused to load."""


def module(*args: str) -> str | None:
    """Runs `module ARGS`. A subcommand such as `load` acts on this process; others return text."""
    setup = '[ -r "$MODULESHOME/init/bash" ] && source "$MODULESHOME/init/bash"; '
    command = setup + shlex.join(["module", *args])
    if args[0] not in _CHANGES_ENVIRONMENT:
        shown = subprocess.run(["/bin/bash", "-c", f"{command} 2>&1"], stdout=subprocess.PIPE)
        return os.fsdecode(shown.stdout)
    variables = environment_after(command + "; true")
    os.environ.clear()
    os.environ.update(variables)
    return None


def _is_loaded(name: str) -> bool:
    loaded = os.environ.get("LOADEDMODULES", "").split(":")
    return any(f"{entry}/".startswith(f"{name}/") for entry in loaded)


def load_module(name: str) -> None:
    """Loads a module in this process, after unloading those it conflicts with."""
    if _is_loaded(name):
        return
    for rival in re.findall(r"^\s*conflict\s+(\S+)", module("show", name) or "", re.MULTILINE):
        module("unload", rival)
    before = os.environ.get("LOADEDMODULES")
    module("load", name)
    if os.environ.get("LOADEDMODULES") == before:
        raise ModuleLoadError(
            f"cannot load the module `{name}`", f"check that `module load {name}` works"
        )


def get_path_args_from_module_line(line: str) -> list[str]:
    """The paths that one line of `module show` gives to a variable, in Lua or Tcl."""
    if lua := re.search(r"""\(.*,\s*(["'])(.*?)\1[^"']*\)""", line):
        return lua[2].split(":")
    words = line.split()
    return words[2].split(":") if len(words) > 2 else []
