"""The job that finds the imports of a script that would fail, without running it."""

from __future__ import annotations

import ast
import importlib

from spkg_worker.scripting import interface


def is_spacks(module: str) -> bool:
    return module.partition(".")[0] in ("spack", "llnl")


def _exists(module: str, name: str = "*") -> bool:
    try:
        found = importlib.import_module(module)
    except ImportError:
        return False
    return name == "*" or hasattr(found, name) or _exists(f"{module}.{name}")


def missing(path: str, version: str) -> list[tuple[int, str]]:
    interface.install(version)
    with open(path, "rb") as file:
        tree = ast.parse(file.read(), path)
    wanted = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            wanted += [(node.lineno, alias.name, "*") for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            wanted += [(node.lineno, node.module, alias.name) for alias in node.names]
    return [
        (line, f"{module}.{name}".removesuffix(".*"))
        for line, module, name in sorted(wanted)
        # Recipes are imported under this name, and they are checked with their repositories.
        if is_spacks(module) and not module.startswith("spack.pkg") and not _exists(module, name)
    ]
