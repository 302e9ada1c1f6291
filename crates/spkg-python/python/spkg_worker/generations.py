"""Lets recipes of one generation of Spack run on, and import from, those of another.

| A recipe imports                         | It gets                                              |
| ---------------------------------------- | ---------------------------------------------------- |
| `spack.pkg.<namespace>.<package>`        | that recipe, whichever API its repository has        |
| `spack.build_systems.<name>`             | that of a `builtin` of API v2, or else `spkg_legacy` |
| `spack_repo.builtin.*`, if there is none | the bundled repository's module, or else the same    |
| other modules of Spack, `llnl.util.*`    | a view of all names that spkg has                    |
"""

from __future__ import annotations

import builtins
import functools
import importlib
import importlib.util
import os
import sys
from importlib.machinery import ModuleSpec
from types import CodeType, ModuleType
from typing import Any, Callable

from spkg_runtime import inputs, repositories
from spkg_worker import watching

_OLD_SYSTEMS = "spack.build_systems"
_BUILTIN = "spack_repo.builtin"
_BUNDLED = "spack_repo.bundled"
#: Where today's `builtin` lists the package classes that `spack.package` once had.
_UPSTREAM_OLD_API = f"{_BUILTIN}.build_systems._package_api_v1"

#: Modules of Spack and its libraries that recipes are known to import.
_VIEWS = frozenset(
    """archspec archspec.cpu llnl llnl.util llnl.util.filesystem llnl.util.lang llnl.util.link_tree
    llnl.util.symlink macholib six six.moves six.moves.urllib six.moves.urllib.parse
    spack.architecture spack.cmd spack.compiler spack.compilers.config spack.compilers.error
    spack.compilers.libraries spack.config spack.environment spack.fetch_strategy spack.hooks
    spack.hooks.sbang spack.llnl spack.llnl.util spack.llnl.util.filesystem spack.llnl.util.lang
    spack.main spack.operating_systems spack.operating_systems.linux_distro
    spack.operating_systems.mac_os spack.package_test spack.patch spack.paths spack.platforms
    spack.platforms.cray spack.store spack.tengine spack.user_environment spack.util.filesystem
    spack.util.libc spack.util.web spack.util.windows_registry""".split()
)
_RENAMED = dict.fromkeys(("llnl.util.tty", "spack.llnl.util.tty", "spack.util.tty"), "spack.tty")
_RENAMED["spack.version.version_types"] = "spack.version"
#: Modules that spkg has too, but with fewer names than Spack's.
_SMALLER = (
    "spack spack.build_environment spack.builder spack.compilers spack.detection spack.error "
    "spack.package spack.phase_callbacks spack.spec spack.util spack.util.environment "
    "spack.util.executable spack.variant"
).split()


def find_relocated(name: str) -> ModuleSpec | None:
    if name in _RENAMED:
        return _alias(name, _RENAMED[name])
    if name in _VIEWS:
        return _view(name, _name_in_api)
    if name in (_OLD_SYSTEMS, f"{_BUILTIN}.build_systems", f"{_BUILTIN}.packages", _BUILTIN):
        return _view(name, _no_name)
    parent, _, last = name.rpartition(".")
    if parent in (_OLD_SYSTEMS, f"{_BUILTIN}.build_systems"):
        return _find_build_system(name, last)
    if name.startswith(f"{_BUILTIN}.packages."):
        return _find_in_any_repository(name)
    return _find_by_old_name(name) if name.startswith(repositories.LEGACY_ROOT + ".") else None


def _builtin() -> repositories.Repository | None:
    return next((each for each in repositories.configured if each.namespace == "builtin"), None)


def _has_file(repository: repositories.Repository | None, system: str) -> bool:
    return bool(repository and os.path.isfile(f"{repository.root}/build_systems/{system}.py"))


def _find_build_system(name: str, system: str) -> ModuleSpec | None:
    builtin = _builtin()
    if builtin and not builtin.is_legacy:
        is_old_name = name.startswith(_OLD_SYSTEMS)
        if _has_file(builtin, system):
            return _alias(name, f"{_BUILTIN}.build_systems.{system}")
        if not is_old_name:
            return None
    elif not builtin and name.startswith(_BUILTIN) and _has_file(repositories.libraries[0], system):
        return _alias(name, f"{_BUNDLED}.build_systems.{system}")
    return _view(name, _name_in_build_systems)


def _spelled(module: str) -> str:
    """The package behind a module's name, which can hold no dash and start with no digit."""
    bare = module.removeprefix("num") if module[3:4].isdigit() else module
    return bare.lstrip("_").replace("_", "-")


def _find_in_any_repository(name: str) -> ModuleSpec | None:
    """`spack_repo.builtin.packages.<folder>.package`, where `builtin` is old or is not in use."""
    folder, *rest = name.split(".")[3:]
    for repository in _stand_ins("builtin"):
        if repository.exists(_spelled(folder)) and rest in ([], ["package"]):
            target = repository.module_name(_spelled(folder))
            return _alias(name, target) if rest else _view(name, _no_name)
    return None


def _find_by_old_name(name: str) -> ModuleSpec | None:
    """`spack.pkg.<namespace>.<package>`, where that repository has moved on to API v2."""
    rest = name.removeprefix(repositories.LEGACY_ROOT + ".")
    namespace, _, module = rest.rpartition(".")
    for repository in _stand_ins(namespace):
        if repository.exists(_spelled(module)):
            return _alias(name, repository.module_name(_spelled(module)))
    namespaces = ["builtin", *(repository.namespace for repository in repositories.configured)]
    is_start = any(f"{known}.".startswith(f"{rest}.") for known in namespaces)
    return _view(name, _no_name) if is_start else None


def _stand_ins(namespace: str) -> list[repositories.Repository]:
    """The repository with a namespace. The bundled one stands in for a missing `builtin`."""
    found = [each for each in repositories.configured if each.namespace == namespace]
    return found or (repositories.libraries if namespace == "builtin" else [])


class _Loader:
    def __init__(self, fill: Callable[[ModuleType], None]) -> None:
        self.exec_module = fill

    def create_module(self, spec: ModuleSpec) -> None:
        return None


def _alias(name: str, target: str) -> ModuleSpec:
    def fill(_module: ModuleType) -> None:
        with inputs.collected(name):
            sys.modules[name] = importlib.import_module(target)
            inputs.note_module(target)

    return ModuleSpec(name, _Loader(fill))  # type: ignore[arg-type]


def _view(name: str, lookup: Callable[[str], Any]) -> ModuleSpec:
    loader = _Loader(lambda module: _extend(module, lookup))
    return ModuleSpec(name, loader, is_package=True)  # type: ignore[arg-type]


def _extend(module: ModuleType, lookup: Callable[[str], Any]) -> None:
    """Have a module try its submodules, and then `lookup`, for each name that it lacks."""

    def missing(attribute: str) -> Any:
        if attribute.startswith("__"):
            raise AttributeError(attribute)
        submodule = f"{module.__name__}.{attribute}"
        if hasattr(module, "__path__") and importlib.util.find_spec(submodule):
            return importlib.import_module(submodule)
        return lookup(attribute)

    vars(module)["__getattr__"] = missing


def _no_name(name: str) -> Any:
    raise AttributeError(name)


def _name_in_api(name: str) -> Any:
    inputs.note(inputs.WORKER)
    return importlib.import_module("spkg_legacy.names").lookup(name)


def _name_in_build_systems(name: str) -> Any:
    found = _own_build_systems()
    return found[name] if name in found else _name_in_api(name)


def _own_build_systems() -> dict[str, Any]:
    from spkg_legacy import names

    with inputs.paused():
        found = names.build_systems()
    inputs.note(inputs.WORKER)
    return found


@functools.cache
def widen_api() -> None:
    """Give spkg's modules the further names that Spack's have."""
    with inputs.paused():
        for module in list(map(importlib.import_module, _SMALLER)):
            _extend(module, _name_in_api)
    for package in ("spack.compilers", "spack.version"):  # In Spack they have modules below them.
        vars(sys.modules[package])["__path__"] = []


def run_legacy_module(code: CodeType, module: ModuleType) -> None:
    """Run a recipe of API v1 among the names that Spack supplied, even if it imports none."""
    from spack.repo import class_name
    from spkg_legacy import compilers

    inputs.note(inputs.WORKER)
    api = _old_api()
    inputs.note_module(_UPSTREAM_OLD_API)
    vars(module).update({name: getattr(api, name) for name in api.__all__})
    vars(module)["__builtins__"] = _LEGACY_BUILTINS
    exec(code, vars(module))

    package = os.path.basename(os.path.dirname(code.co_filename))
    recipe = vars(module).get(class_name(package))
    if hasattr(recipe, "_directives"):
        compilers.make_usable(recipe, package)


@functools.cache
def _old_api() -> Any:
    """What `spack` and `spack.package` are to a recipe of API v1."""
    has_upstream = _has_file(_builtin(), _UPSTREAM_OLD_API.rpartition(".")[2])
    upstream = vars(importlib.import_module(_UPSTREAM_OLD_API)) if has_upstream else {}
    with inputs.paused():
        from spkg_legacy import build_globals, names

        build_globals.install()
        supplied = names.for_every_recipe(upstream)
    api = ModuleType("spack")
    vars(api).update(supplied, __all__=list(supplied))
    vars(api)["__getattr__"] = functools.partial(getattr, sys.modules["spack"])
    return api


def _legacy_import(
    name: str, scope: Any = None, local_scope: Any = None, names: Any = (), level: int = 0
) -> Any:
    if names and not level and name in ("spack", "spack.package", "spack.pkgkit"):
        return _old_api()
    return watching.tracking_import(name, scope, local_scope, names, level)


_LEGACY_BUILTINS = {**vars(builtins), "__import__": _legacy_import}
