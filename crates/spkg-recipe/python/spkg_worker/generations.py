"""Lets recipes of one generation of Spack run on, and import from, those of another."""

from __future__ import annotations

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

from spkg_worker import importer, inputs


def find_relocated(name: str) -> ModuleSpec | None:
    """Serve `spack.pkg.<namespace>.<package>` from a repository that has moved on to API v2."""
    for repository in importer.repositories:
        old_name = f"{importer.LEGACY_ROOT}.{repository.namespace}"
        if repository.is_legacy:
            continue
        if (old_name + ".").startswith(name + "."):
            return ModuleSpec(name, None, is_package=True)
        parent, _, spelled = name.rpartition(".")
        package = spelled.removeprefix("num") if spelled[3:4].isdigit() else spelled
        package = package.lstrip("_").replace("_", "-")
        if parent == old_name and repository.exists(package):
            return ModuleSpec(name, _Alias(repository.module_name(package)))  # type: ignore[arg-type]
    return None


class _Alias:
    """Loads a module that is another under a second name."""

    def __init__(self, target: str) -> None:
        self.target = target

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        with inputs.collected(module.__name__):
            inputs.note(inputs.OTHER_REPOSITORIES)
            sys.modules[module.__name__] = importlib.import_module(self.target)
            inputs.note_module(self.target)


def prepare_legacy_module(module: ModuleType) -> None:
    """Give a recipe of API v1 the names that Spack once supplied."""
    package = importlib.import_module("spack.package")
    vars(module).update({name: getattr(package, name) for name in package.__all__})
