"""Running git from a recipe."""

from __future__ import annotations

import re

from spack.util.executable import Executable, which


def git(required: bool = False) -> Executable | None:
    """The git on `PATH`."""
    return which("git", required=required)


def is_git_commit_sha(string: str) -> bool:
    """Whether this is the whole name of a commit."""
    return re.fullmatch("[0-9a-f]{40}", string) is not None
