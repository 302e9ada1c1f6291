"""Finds the class of a package in the configured repositories."""

from __future__ import annotations

import functools
import importlib
import re
from typing import Any

from spack.error import SpackError
from spack.spec import Spec
from spkg_runtime import context, inputs, repositories


class RepoError(SpackError):
    """A repository or one of its recipes cannot be used."""


class UnknownEntityError(RepoError):
    """Something was asked for that no repository has."""


class UnknownPackageError(UnknownEntityError):
    def __init__(self, name: str) -> None:
        super().__init__(f"no repository has a recipe for '{name}'")


@functools.cache
def class_name(package: str) -> str:
    """The name of the class that a package's recipe must define: `PyNumpy` for `py-numpy`."""
    name = "".join(word.capitalize() for word in re.split("[-_]+", package))
    return "_" + name if name[:1].isdigit() or name in ("True", "False", "None") else name


def load_class(repository: repositories.Repository, package: str) -> Any:
    """The class as its recipe defines it, without anything from the configuration."""
    module_name = repository.module_name(package)
    module = importlib.import_module(module_name)
    inputs.note_module(module_name)
    found = getattr(module, class_name(package), None)
    if not isinstance(found, type) or not hasattr(found, "_directives"):
        raise RepoError(f"it must define a package class named {class_name(package)}")
    return found


def repo_for_pkg(name: str) -> repositories.Repository:
    """The first repository that has `name`, which may start with a namespace."""
    namespace, _, package = name.rpartition(".")
    inputs.note(inputs.OTHER_REPOSITORIES)
    for repository in repositories.configured:
        if namespace in ("", repository.namespace) and repository.exists(package):
            return repository
    raise UnknownPackageError(name)


def get_pkg_class(name: str) -> Any:
    """The class of a package, with the `package_attributes` that are configured for it."""
    package = name.rpartition(".")[2]
    found = load_class(repo_for_pkg(name), package)
    for attribute, value in context.package_attributes.get(package, {}).items():
        setattr(found, attribute, value)
    return found


class RepoPath:
    """All repositories together, as recipes reach them through `spack.repo.PATH`."""

    get_pkg_class = staticmethod(get_pkg_class)
    repo_for_pkg = staticmethod(repo_for_pkg)

    @property
    def repos(self) -> list[repositories.Repository]:
        return [*repositories.configured]

    def exists(self, name: str) -> bool:
        inputs.note(inputs.OTHER_REPOSITORIES)
        return any(repository.exists(name) for repository in self.repos)

    def get(self, spec: Any) -> Any:
        spec = Spec(spec) if isinstance(spec, str) else spec
        return get_pkg_class(spec.name)(spec)

    def filename_for_package_name(self, name: str) -> str:
        return repo_for_pkg(name).filename_for_package_name(name)

    def dirname_for_package_name(self, name: str) -> str:
        return self.filename_for_package_name(name).rpartition("/")[0]


PATH = path = RepoPath()
get = PATH.get
