"""The job that finds mistakes in the text of a recipe, for `audit`."""

from __future__ import annotations

import ast
from collections.abc import Iterator

_Mistakes = Iterator[tuple[int, str]]

_BUILDER_METHODS = ("setup_build_environment", "setup_dependent_build_environment")
_RETIRED_GLOBALS = ("std_cmake_args", "std_meson_args", "std_pip_args")


def mistakes(file: str, class_line: int) -> list[tuple[int, str]]:
    with open(file, "rb") as source:
        tree = ast.parse(source.read())
    classes = [node for node in tree.body if isinstance(node, ast.ClassDef)]
    # A recipe's own builder takes the name of the one that it derives from.
    has_builder = any(
        cls.name.endswith("Builder") and ast.unparse(base).rpartition(".")[2] == cls.name
        for cls in classes
        for base in cls.bases
    )
    found: list[tuple[int, str]] = []
    for cls in classes:
        is_package = class_line in (cls.lineno, *(it.lineno for it in cls.decorator_list))
        for node in cls.body:
            if isinstance(node, ast.FunctionDef):
                found += _retired_globals(node)
                found += _in_method(node, has_builder) if is_package else ()
            elif isinstance(node, ast.Assign) and is_package:
                found += _in_attribute(node)
    return found


def _in_attribute(node: ast.Assign) -> _Mistakes:
    names = [target.id for target in node.targets if isinstance(target, ast.Name)]
    if "name" in names:
        yield node.lineno, "`name` comes from the recipe's folder, and may not be set"
    texts = [str(it.value) for it in ast.walk(node.value) if isinstance(it, ast.Constant)]
    if "build_time_test_callbacks" in names and any(it.startswith("test_") for it in texts):
        yield node.lineno, "a `test_` method tests an installation, so it cannot run in the build"


def _in_method(node: ast.FunctionDef, has_builder: bool) -> _Mistakes:
    if has_builder and node.name in _BUILDER_METHODS:
        yield node.lineno, f"`{node.name}` belongs in the recipe's builder class"
    if node.name.startswith("test_") and not node.decorator_list:
        if not ast.get_docstring(node):
            yield node.lineno, f"the test `{node.name}` has no docstring"
        if all(map(_does_nothing, node.body)):
            yield node.lineno, f"the test `{node.name}` does nothing"


def _does_nothing(node: ast.stmt) -> bool:
    is_constant = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_constant or isinstance(node, ast.Pass)


def _retired_globals(method: ast.FunctionDef) -> _Mistakes:
    names = [it for it in ast.walk(method) if isinstance(it, ast.Name)]
    local = {it.id for it in names if isinstance(it.ctx, ast.Store)}
    local.update(it.arg for it in ast.walk(method) if isinstance(it, ast.arg))
    for name in names:
        if name.id in _RETIRED_GLOBALS and name.id not in local:
            yield name.lineno, f"`{name.id}` is no longer a global; ask the builder for it"
