"""A worker job: finds what a recipe's source uses of the package API, and spkg lacks.

Nothing but the recipe's import is run. Types are guessed from the spelling of expressions, which
recipes keep to closely: `spec`, `self.spec` and `spec["zlib"]` are specs, and so on.
"""

from __future__ import annotations

import ast
import builtins
import functools
import glob
import importlib
import inspect
import re
import symtable
import sys
from collections.abc import Iterator
from typing import Any

import spack.package
from spack import builder, compilers, concrete, install_test, spec, stage, target, tty
from spack.repo import get_pkg_class
from spack.util import executable, file_lists
from spack.util.environment import EnvironmentModifications
from spack.version import Version
from spkg_runtime import repositories

_SPEC = r"((self\.)?(pkg\.)?spec|dependent_spec)(\[[^\]]+\])*"
#: The spelling of an expression, and the class that it is an instance of.
_TYPES = [
    (re.compile(pattern), cls)
    for pattern, cls in [
        (_SPEC, concrete.Dependency),
        (rf"({_SPEC}|self|self\.pkg)\.version", Version),
        (rf"{_SPEC}(\.architecture)?\.target(\.family|\.generic)?", target.Target),
        (rf"{_SPEC}\.architecture", target.Architecture),
        (rf"{_SPEC}\.compiler", concrete.ConcreteSpec),
        (rf"{_SPEC}\.variants", spec.VariantMap),
        (rf"{_SPEC}\.variants\[[^\]]+\]", spec.VariantValue),
        (rf"{_SPEC}\.libs", file_lists.LibraryList),
        (rf"{_SPEC}\.headers", file_lists.HeaderList),
        (rf"{_SPEC}\.command|make|configure|cmake|ninja|python", executable.Executable),
        (r"(self\.pkg|self|pkg)\.stage", stage.Stage),
        (r"(self\.pkg|self|pkg)\.compiler", compilers.CompilerAdaptor),
        (r"self\.(test_suite|tester)", install_test.PackageTest),
        (r"tty", tty),
    ]
]
_OUR_GLOBALS = "prefix dso_suffix make_jobs configure static_to_shared_library make gmake ninja"
#: A list of names, and a loop that makes each a global of the dependent's module.
_LISTED_GLOBALS = re.compile(r"\[([^]]*)\]\s+for name in \w+:\s+setattr\(module, name,")

Gap = tuple[int, str]


def _read(path: str) -> str:
    with open(path, encoding="utf-8") as file:
        return file.read()


@functools.cache
def _all_sources() -> list[str]:
    roots = [repository.root for repository in repositories.configured]
    return [_read(path) for root in roots for path in glob.glob(f"{root}/**/*.py", recursive=True)]


@functools.cache
def _assigned_anywhere(owner: str) -> set[str]:
    """The attributes that any recipe sets on an object whose name ends in `owner`."""
    pattern = re.compile(rf"{owner}\.(\w+) = |setattr\(\s*{owner}, \"(\w+)\"")
    return {plain or quoted for text in _all_sources() for plain, quoted in pattern.findall(text)}


@functools.cache
def _implicit_globals() -> set[str]:
    """What Python, spkg or some dependency puts in a recipe's scope."""
    loops = (text for text in _all_sources() if "setattr(module, name" in text)
    lists = " ".join(found for text in loops for found in _LISTED_GLOBALS.findall(text))
    given = {*re.findall(r"\w+", lists), *_assigned_anywhere("module"), *_OUR_GLOBALS.split()}
    return {"__qualname__", *dir(builtins), *given}


@functools.cache
def _own_attributes(cls: Any) -> set[str]:
    """What a class defines, and what the modules of its hierarchy assign to `self`."""
    modules = {base.__module__ for base in getattr(cls, "__mro__", ())}
    return set(dir(cls)).union(*map(_assigned_to_self, modules))


@functools.cache
def _assigned_to_self(module: str) -> set[str]:
    path = getattr(sys.modules[module], "__file__", None)
    pattern = r"(?:self|cls)\.(\w+)(?:: [^=\n]+)?(?= = |, self\.)|setattr\(self, \"(\w+)\""
    return {plain or quoted for plain, quoted in re.findall(pattern, _read(path) if path else "")}


def _has(cls: Any, name: str) -> bool:
    if cls is compilers.CompilerAdaptor:
        return name in _own_attributes(cls) or compilers.CompilerAdaptor.resolve(name) is not None
    if cls is concrete.Dependency and name in _assigned_anywhere(r"spec\]?"):
        return True
    return name in _own_attributes(cls)


def _relatives(cls: type, package: type) -> list[type]:
    """The classes whose attributes `self` may have in a method of `cls`."""
    module_classes = [c for c in vars(sys.modules[cls.__module__]).values() if isinstance(c, type)]
    derived = [other for other in module_classes if issubclass(other, cls)]
    if not issubclass(package, cls):
        return derived
    modules = {base.__module__ for base in package.__mro__}
    known = (candidate for group in builder._registered.values() for candidate in group)
    defaults = [getattr(package, b.__name__, b) for b in known if b.__module__ in modules]
    return [package, builder.GenericBuilder, *defaults]


def _missing_globals(path: str, module: Any, tree: ast.AST) -> Iterator[Gap]:
    scopes = [symtable.symtable(_read(path), path, "exec")]
    for scope in scopes:
        scopes += scope.get_children()
    used = {s.get_name() for scope in scopes for s in scope.get_symbols() if s.is_global()}
    bound = {s.get_name() for s in scopes[0].get_symbols() if s.is_assigned() or s.is_imported()}
    missing = used - bound - set(vars(module)) - _implicit_globals()
    for node in ast.walk(tree) if missing else ():
        if isinstance(node, ast.Name) and node.id in missing:
            yield node.lineno, node.id


def _missing_import(node: ast.Import | ast.ImportFrom) -> Iterator[Gap]:
    for alias in node.names:
        module = alias.name if isinstance(node, ast.Import) else node.module or ""
        if module.partition(".")[0] in ("spack", "llnl") and not getattr(node, "level", 0):
            try:
                found = importlib.import_module(module)
                if isinstance(node, ast.ImportFrom) and alias.name != "*":
                    getattr(found, alias.name)
            except (ImportError, AttributeError):
                yield node.lineno, f"import {module}:{alias.name}"


class _MethodChecker:
    """Checks the attributes and calls in one function."""

    def __init__(self, function: ast.FunctionDef, selves: list[type], module: Any) -> None:
        self.function = function
        self.selves = selves
        self.module = module
        nodes = list(ast.walk(function))
        stored = (n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store))
        self.locals = {*stored, *(n.arg for n in nodes if isinstance(n, ast.arg))}

    def _type_of(self, node: ast.expr) -> Any:
        text = ast.unparse(node)
        if text == "env" and re.fullmatch(r"setup_\w+_environment", self.function.name):
            return EnvironmentModifications
        if text in self.locals and not text.endswith("spec"):
            return None
        return next((cls for pattern, cls in _TYPES if pattern.fullmatch(text)), None)

    def gaps(self) -> Iterator[Gap]:
        for node in ast.walk(self.function):
            if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
                if self._lacks_attribute(node):
                    yield node.lineno, ast.unparse(node)
            elif isinstance(node, ast.Call) and not self._accepts(node):
                keywords = ", ".join(f"{keyword.arg}=" for keyword in node.keywords)
                yield node.lineno, f"{ast.unparse(node.func)}({keywords})"

    def _lacks_attribute(self, node: ast.Attribute) -> bool:
        if isinstance(node.value, ast.Name) and node.value.id == "self":
            is_mangled = node.attr.startswith("__")
            found = is_mangled or any(node.attr in _own_attributes(cls) for cls in self.selves)
            return bool(self.selves) and not found
        owner = self._type_of(node.value)
        return owner is not None and not _has(owner, node.attr)

    def _callee(self, node: ast.expr) -> Any:
        """The function of ours that is called, with `self` bound, if that can be told."""
        if isinstance(node, ast.Name) and node.id in spack.package.__all__:
            ours = getattr(spack.package, node.id)
            is_ours = node.id not in self.locals and getattr(self.module, node.id, None) is ours
            return ours if is_ours else None
        if self._type_of(node) is executable.Executable:
            options = ("parallel", "jobs_env", "jobs_env_supports_jobserver")
            return lambda *_, **given: inspect.signature(executable.Executable.__call__).bind(
                None, **{name: None for name in given if name not in options}
            )
        if isinstance(node, ast.Attribute) and isinstance(owner := self._type_of(node.value), type):
            method = getattr(owner, node.attr, None)
            return functools.partial(method, None) if inspect.isfunction(method) else None
        return None

    def _accepts(self, call: ast.Call) -> bool:
        callee = self._callee(call.func)
        if not callable(callee) or any(isinstance(arg, ast.Starred) for arg in call.args):
            return True
        keywords = {keyword.arg: None for keyword in call.keywords if keyword.arg}
        try:
            if self._type_of(call.func) is executable.Executable:
                callee(*call.args, **keywords)
            elif len(keywords) < len(call.keywords):  # `**options` may hold the rest.
                inspect.signature(callee).bind_partial(*call.args, **keywords)
            else:
                inspect.signature(callee).bind(*call.args, **keywords)
        except TypeError:
            return False
        except ValueError:  # Built-in classes have no signature.
            pass
        return True


def _gaps_in(module: Any, package: type | None) -> Iterator[Gap]:
    tree = ast.parse(_read(module.__file__))
    yield from _missing_globals(module.__file__, module, tree)
    for node in ast.walk(tree):
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            yield from _missing_import(node)
    for top in tree.body:
        cls = getattr(module, top.name, None) if isinstance(top, ast.ClassDef) else None
        is_api = cls and issubclass(cls, (spack.package.PackageBase, builder.Builder))
        selves = _relatives(cls, package or cls) if cls and is_api else []
        for node in top.body if isinstance(top, ast.ClassDef) else [top]:
            if isinstance(node, ast.FunctionDef):
                yield from _MethodChecker(node, selves, module).gaps()


_swept: set[str] = set()


def sweep(package: str) -> list[tuple[str, int, str]]:
    """The file, line and spelling of each gap in a recipe, and in build systems not seen yet."""
    cls = get_pkg_class(package)
    found = [(cls.module, gap) for gap in _gaps_in(cls.module, cls)]
    for name in {base.__module__ for base in cls.__mro__} - _swept:
        if ".build_systems." in name:
            _swept.add(name)
            found += [(sys.modules[name], gap) for gap in _gaps_in(sys.modules[name], None)]
    return [(module.__file__, line, what) for module, (line, what) in found]
