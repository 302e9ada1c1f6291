"""Imports the modules of recipe repositories, under the names that Spack gives them.

A repository of API v2 is the package `spack_repo.<namespace>`; an older one is
`spack.pkg.<namespace>`, with one module for each recipe. Their code is always compiled from source:
nothing is written into a repository, and no bytecode found there is trusted.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec
from posix import access  # The one in `os` is watched.
from types import ModuleType
from typing import Any, Callable

from spack import directives_meta
from spkg_runtime import inputs, repositories
from spkg_runtime.repositories import CURRENT_ROOT, LEGACY_ROOT, Repository, is_file
from spkg_worker import bytecode, generations, watching


def _compile_cached(path: str, source: bytes, _scope: dict[str, Any]) -> Any:
    return bytecode.compile_cached(path, source)


#: Turns a file's name and bytes into code for a scope. The indexer replaces it, to keep the tree.
compile_source: Callable[[str, bytes, dict[str, Any]], Any] = _compile_cached


def install(configured: list[dict[str, Any]], bundled: dict[str, Any]) -> None:
    repositories.configured.extend(Repository(**entry) for entry in configured)
    repositories.libraries.append(Repository(**bundled))
    sys.meta_path.insert(0, _Finder())
    sys.meta_path.append(_RelocatedFinder())


def import_recipe(repository: Repository, package: str) -> None:
    """Imports a recipe that is laid out as usual, and leaves any other to `import`.

    The search and the locks of `import` would take a sixth of the time of a first index.
    """
    name, path = repository.module_name(package), repository.filename_for_package_name(package)
    folder_name, folder = name.rpartition(".")[0], path.rpartition("/")[0]
    packages_name, _, stem = folder_name.rpartition(".")
    if repository.is_legacy or folder_name in sys.modules or packages_name not in sys.modules:
        return
    rivals = (f"{folder}.py", f"{folder}/__init__.py")
    if not access(path, os.R_OK) or any(access(rival, os.F_OK) for rival in rivals):
        return
    parent = sys.modules[folder_name] = ModuleType(folder_name)
    vars(parent).update(__spec__=_empty_package(folder_name), __path__=[], __package__=folder_name)
    setattr(sys.modules[packages_name], stem, parent)

    spec = _source_module(name, path, repository)
    module = sys.modules[name] = ModuleType(name)
    vars(module).update(__spec__=spec, __file__=path, __package__=folder_name)
    try:
        _Loader(path, repository).exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    vars(parent)["package"] = module


class _Finder:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if not (name + ".").startswith((CURRENT_ROOT + ".", LEGACY_ROOT + ".")):
            return None
        known = [*repositories.configured, *repositories.libraries]
        if name in (CURRENT_ROOT, LEGACY_ROOT):
            return _empty_package(name)
        for repository in sorted(known, key=lambda candidate: -len(candidate.module)):
            if (name + ".").startswith(repository.module + "."):
                parts = name[len(repository.module) :].split(".")[1:]
                find = _find_recipe if repository.is_legacy else _find_in_folder
                found = find(name, repository, parts)
                if found:
                    return found
        if any(repository.module.startswith(name + ".") for repository in known):
            return _empty_package(name)
        inputs.note(inputs.OTHER_REPOSITORIES)
        return None


class _RelocatedFinder:
    """The last resort: a module under the name that another generation of Spack had for it."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return generations.find_relocated(name)


def _empty_package(name: str) -> ModuleSpec:
    return ModuleSpec(name, None, is_package=True)


def _find_recipe(name: str, repository: Repository, parts: list[str]) -> ModuleSpec | None:
    if not parts:
        return _empty_package(name)
    # A module's name cannot hold a dash or start with a digit, so imports spell those otherwise.
    spelled = parts[0]
    bare = spelled[3:] if spelled.startswith("num") else spelled.lstrip("_")
    for package in dict.fromkeys((spelled, spelled.replace("_", "-"), bare.replace("_", "-"))):
        path = repository.filename_for_package_name(package)
        if len(parts) == 1 and is_file(path):
            return _source_module(name, path, repository)
    return None


def _find_in_folder(name: str, repository: Repository, parts: list[str]) -> ModuleSpec | None:
    stem = os.path.join(repository.root, *parts)
    if parts and os.path.isfile(stem + ".py"):
        return _source_module(name, stem + ".py", repository)
    if not os.path.isdir(stem):
        inputs.note(("file", stem + ".py"))
        inputs.note(("file", stem))
        return None
    initializer = os.path.join(stem, "__init__.py")
    if os.path.isfile(initializer):
        found = _source_module(name, initializer, repository)
    else:
        found = _empty_package(name)
    found.submodule_search_locations = []
    return found


def _source_module(name: str, path: str, repository: Repository) -> ModuleSpec:
    found = ModuleSpec(name, _Loader(path, repository), origin=path)  # type: ignore[arg-type]
    found.has_location = True
    return found


class _Loader:
    def __init__(self, path: str, repository: Repository) -> None:
        self.path = path
        self.repository = repository

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        generations.widen_api()
        repositories.loaded_files[self.path] = self.repository
        with inputs.paused(), open(self.path, "rb", buffering=0) as stream:
            source = stream.read()
        with inputs.collected(module.__name__), directives_meta.fresh_state():
            if watching.is_on():
                inputs.note(("file", self.path), inputs.digest(source))
                vars(module)["__builtins__"] = watching.BUILTINS
            code = compile_source(self.path, source, vars(module))
            if b"now" in source or b"today" in source:
                watching.note_use_of_date(code)
            if self.repository.is_legacy:
                generations.run_legacy_module(code, module)
            else:
                exec(code, vars(module))
