"""Source edits that one pattern expresses for many versions, where each would need its own patch."""

import re
from pathlib import Path

from spack.package import InstallError


def must_replace(path: str, pattern: str, replacement: str) -> None:
    """Replace every match of `pattern`, which may span lines. Finding none fails the build."""
    # Latin-1 gives back every byte as it was.
    text = Path(path).read_bytes().decode("latin-1")
    edited, count = re.subn(pattern, replacement, text, flags=re.MULTILINE)
    if not count:
        raise InstallError(f"cannot edit {path}: nothing in it matches `{pattern}`")
    Path(path).write_bytes(edited.encode("latin-1"))
