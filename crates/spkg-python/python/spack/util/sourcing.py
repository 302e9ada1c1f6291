"""Learns what a shell script does to the environment."""

from __future__ import annotations

import os
import re
import shlex
import subprocess
from collections.abc import Iterable, Iterator, Mapping

#: A method of `EnvironmentModifications`, the name of a variable, and a value.
Step = tuple[str, str, str]

#: Bookkeeping of the shell and of module systems, which must not reach another session.
_PRIVATE = re.compile(
    r"_|SHLVL|(OLD)?PWD|PS[12]|ENV|LOADEDMODULES|_LMFILES_|MODULE(PATH|RCFILE|SHOME)"
    r"|(__)?MODULES_.*|LMOD_.*|\w*_mod(quar|share).*|BASH_FUNC_(ml|module|_module_raw)\W+"
)


def _environment_after(
    commands: str, env: Mapping[str, str] | None = None, shell: str = "/bin/bash"
) -> dict[str, str]:
    """The environment that shell commands leave. Fails if the last of them does."""
    script = f"{{ {commands}\n}} >&2 && /usr/bin/env -0"
    result = subprocess.run([shell, "-c", script], env=env, capture_output=True, check=False)
    if result.returncode:
        raise RuntimeError(f"`{commands}` failed: {os.fsdecode(result.stderr).strip()}")
    entries = (entry.partition("=") for entry in os.fsdecode(result.stdout).split("\0") if entry)
    return {name: value for name, _, value in entries}


def changes_made_by(
    filename: str,
    *arguments: str,
    shell: str = "/bin/bash",
    source_command: str = "source",
    env: Mapping[str, str] | None = None,
    exclude: Iterable[str] = (),
    include: Iterable[str] = (),
    clean: bool = False,
) -> Iterator[Step]:
    """Sources a script. `exclude` and `include` are patterns of names; the latter wins."""
    if not os.path.isfile(filename):
        raise RuntimeError(f"cannot source {filename}: there is no such file")

    def matters(name: str) -> bool:
        hidden = _PRIVATE.fullmatch(name) or any(re.fullmatch(p, name) for p in exclude)
        return not hidden or any(re.fullmatch(pattern, name) for pattern in include)

    # Recipes pass several words in one argument, so those are left for the shell to split.
    source = " ".join([source_command, shlex.quote(os.fspath(filename)), *arguments])
    before, after = (
        {n: v for n, v in _environment_after(commands, env, shell).items() if matters(n)}
        for commands in (":", source)
    )
    return difference(before, after, clean)


def difference(
    before: Mapping[str, str], after: Mapping[str, str], clean: bool = False
) -> Iterator[Step]:
    """Changes that lead from `before` to `after`. With `clean`, lists lose repeated items."""
    for name in sorted({*before, *after}):
        old, new = before.get(name), after.get(name)
        if new is None:
            yield "unset", name, ""
        elif new == old:
            continue
        elif "PATH" in name or ":" in new:
            yield from _edit_list(name, old or "", new, clean)
        else:
            yield "set", name, new


def _edit_list(name: str, old: str, new: str, clean: bool) -> Iterator[Step]:
    """Records only the items that came and went, so the change suits any starting value."""
    if "://" in new:  # An address, which tidying as a path would damage.
        yield "set", name, new
        return
    had, has = ([item for item in text.split(":") if item] for text in (old, new))
    if clean:
        has = list(dict.fromkeys(has))
    for item in dict.fromkeys(had):
        if item not in has:
            yield "remove_path", name, item
    # What follows the last old item was appended; any other new item counts as prepended.
    end = max((index + 1 for index, item in enumerate(has) if item in had), default=len(has))
    for item in reversed(has[:end]):
        if item not in had:
            yield "prepend_path", name, item
    for item in has[end:]:
        yield "append_path", name, item
