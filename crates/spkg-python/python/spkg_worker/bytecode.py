"""Keeps the compiled code of recipes beside the worker's own, since every build imports many."""

from __future__ import annotations

import binascii
import contextlib
import marshal
import os
import sys
from typing import Any

_FOLDER = os.path.join(os.path.dirname(__file__), "__pycache__", f"recipes-{sys.hexversion:x}")


def compile_cached(path: str, source: bytes) -> Any:
    """The code of `source`. An entry holds its source too, and is used only for the very same."""
    entry = os.path.join(_FOLDER, f"{binascii.crc32(os.fsencode(path)):08x}")
    with contextlib.suppress(OSError, EOFError, ValueError, TypeError), open(entry, "rb") as file:
        known_path, known_source, code = marshal.loads(file.read())
        if (known_path, known_source) == (path, source):
            return code
    code = compile(source, path, "exec", dont_inherit=True)
    aside = f"{entry}.{os.urandom(8).hex()}"
    with contextlib.suppress(OSError):  # The cache may be read-only or full.
        os.makedirs(_FOLDER, exist_ok=True)
        with open(aside, "wb") as file:
            file.write(marshal.dumps((path, source, code)))
        os.replace(aside, entry)
    return code
