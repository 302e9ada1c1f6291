"""Keeps the compiled code of recipes and of the worker itself, since every build imports much.

Python's own cache will not do. It would write into repositories, and it believes a file that a
full disk has cut short.
"""

from __future__ import annotations

import binascii
import marshal
import os
import sys
from importlib.machinery import FileFinder, SourceFileLoader
from typing import Any

_LIBRARY = os.path.dirname(os.path.dirname(__file__))
_FOLDER = os.path.join(_LIBRARY, "__pycache__", f"{sys.hexversion:x}")


def _checksum(content: bytes) -> bytes:
    return binascii.crc32(content).to_bytes(4, "little")


def compile_cached(path: str, source: bytes) -> Any:
    """The code of `source`. An entry holds its source too, and is used only for the very same."""
    entry = os.path.join(_FOLDER, _checksum(os.fsencode(path)).hex())
    try:
        with open(entry, "rb") as file:
            checksum, content = file.read(4), file.read()
        if content and checksum == _checksum(content):
            known_path, known_source, code = marshal.loads(content)
            if (known_path, known_source) == (path, source):
                return code
    except OSError:
        pass
    code = compile(source, path, "exec", dont_inherit=True)
    content = marshal.dumps((path, source, code))
    _store(entry, _checksum(content) + content)
    return code


def _store(entry: str, content: bytes) -> None:
    aside = f"{entry}.{os.urandom(8).hex()}"
    try:
        os.makedirs(_FOLDER, exist_ok=True)
        file = open(aside, "wb")
        try:
            with file:
                file.write(content)
            os.replace(aside, entry)
        except OSError:
            os.unlink(aside)
    except OSError:  # The cache may be read-only or full.
        pass


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> Any:
        return compile_cached(self.path, self.get_data(self.path))


def use_for_library() -> None:
    """Has the worker's modules, and those of the package API, compiled through this cache."""

    def finder(folder: str) -> FileFinder:
        if not f"{folder}/".startswith(f"{_LIBRARY}/"):
            raise ImportError(folder)
        return FileFinder(folder, (_Loader, [".py"]))

    sys.path_hooks.insert(0, finder)
    sys.path_importer_cache.clear()
