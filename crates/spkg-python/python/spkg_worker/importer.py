"""Imports the modules of recipe repositories, under the names that Spack gives them.

A repository of API v2 is the package `spack_repo.<namespace>`; an older one is
`spack.pkg.<namespace>`, with one module for each recipe. Their code is always compiled from source:
nothing is written into a repository, and no bytecode found there is trusted.
"""

from __future__ import annotations

import builtins
import keyword
import os
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, Callable

from spkg_worker import bytecode, inputs

CURRENT_ROOT = "spack_repo"
LEGACY_ROOT = "spack.pkg"


class Repository:
    """A configured repository, as repository.rs describes it."""

    def __init__(
        self, namespace: str, root: str, packages: str, api: list[int], era: list[int]
    ) -> None:
        self.namespace = namespace
        self.root = root
        self.packages_path = packages
        self.package_api = tuple(api)
        self.era = tuple(era)
        self.is_legacy = self.package_api < (2, 0)
        self.module = f"{LEGACY_ROOT if self.is_legacy else CURRENT_ROOT}.{namespace}"

    def folder_name(self, package: str) -> str:
        if self.is_legacy:
            return package
        folder = package.replace("-", "_")
        return "_" + folder if folder[:1].isdigit() or keyword.iskeyword(folder) else folder

    def filename_for_package_name(self, package: str) -> str:
        return os.path.join(self.packages_path, self.folder_name(package), "package.py")

    def exists(self, package: str) -> bool:
        return _is_file(self.filename_for_package_name(package))

    def module_name(self, package: str) -> str:
        if self.is_legacy:
            return f"{self.module}.{package}"
        subdirectory = os.path.basename(self.packages_path)
        return f"{self.module}.{subdirectory}.{self.folder_name(package)}.package"


#: The configured repositories, in order of precedence.
repositories: list[Repository] = []
#: Repositories that can be imported from though they are not configured: the bundled one.
libraries: list[Repository] = []
#: Each file that was loaded from a repository, and that repository.
loaded_files: dict[str, Repository] = {}
#: Turns a file's name and bytes into code. The indexer replaces it, to keep the syntax tree.
compile_source: Callable[[str, bytes], Any] = bytecode.compile_cached


def install(configured: list[dict[str, Any]], bundled: dict[str, Any]) -> None:
    repositories.extend(Repository(**entry) for entry in configured)
    libraries.append(Repository(**bundled))
    sys.meta_path.insert(0, _Finder())
    sys.meta_path.append(_RelocatedFinder())


def _is_file(path: str) -> bool:
    """Whether `path` is a file. If not, its absence is something that the importing code relied on."""
    if os.path.isfile(path):
        return True
    inputs.note(("file", path))
    return False


class _Finder:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if not (name + ".").startswith((CURRENT_ROOT + ".", LEGACY_ROOT + ".")):
            return None
        known = repositories + libraries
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
        from spkg_worker import generations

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
        if len(parts) == 1 and _is_file(path):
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
        from spack import directives_meta
        from spkg_worker import generations

        generations.widen_api()
        loaded_files[self.path] = self.repository
        with inputs.paused(), open(self.path, "rb") as stream:
            source = stream.read()
        with inputs.collected(module.__name__), directives_meta.fresh_state():
            if inputs.is_watching():
                inputs.note(("file", self.path), inputs.digest(source))
                vars(module)["__builtins__"] = _TRACKING_BUILTINS
            code = compile_source(self.path, source)
            inputs.note_use_of_date(code)
            if self.repository.is_legacy:
                generations.run_legacy_module(code, module)
            else:
                exec(code, vars(module))


def tracking_import(
    name: str, scope: Any = None, local_scope: Any = None, names: Any = (), level: int = 0
) -> ModuleType:
    """`import`, noting the inputs of modules that were already loaded and so do not run again."""
    module = builtins.__import__(name, scope, local_scope, names, level)
    full_name = module.__name__ if level else name
    if full_name.startswith((CURRENT_ROOT, LEGACY_ROOT, "spack.build_systems")):
        inputs.note_module(full_name)
        for member in names or ():
            inputs.note_module(f"{full_name}.{member}")
    else:  # A recipe may put a folder of its own on `sys.path`.
        inputs.note_path(getattr(module, "__file__", None))
    return module


_TRACKING_BUILTINS = {**vars(builtins), "__import__": tracking_import}
