"""`spack.environment`: reading an environment's roots and lockfile."""

from __future__ import annotations

import os
from collections.abc import Iterator

from spack.concrete import ConcreteSpec
from spack.spec import Spec
from spkg_worker.scripting.specs import ask, hashes_of, received


class Environment:
    def __init__(self, manifest_dir: str | os.PathLike[str]) -> None:
        self.name, self.path = ask("environment", name=os.path.abspath(manifest_dir))
        self.manifest_path = os.path.join(self.path, "spack.yaml")
        self.lock_path = os.path.join(self.path, "spack.lock")

    @property
    def user_specs(self) -> list[Spec]:
        return [Spec(text) for text in ask("requests", folder=self.path)]

    def concretized_specs(self) -> list[tuple[Spec, ConcreteSpec]]:
        requests, roots = ask("locked", folder=self.path)
        return list(zip(map(Spec, requests), received(roots)))

    def concrete_roots(self) -> list[ConcreteSpec]:
        return [root for _, root in self.concretized_specs()]

    def all_specs(self) -> list[ConcreteSpec]:
        """Each node of the lockfile once. Scripts call this in loops, so it is kept."""
        if "_all" not in vars(self):
            self._all: dict[ConcreteSpec, None] = {}
            waiting = self.concrete_roots()[::-1]
            while waiting:
                node = waiting.pop()
                if node not in self._all:
                    self._all[node] = None
                    waiting += node.dependencies()[::-1]
        return list(self._all)

    def all_specs_generator(self) -> Iterator[ConcreteSpec]:
        return iter(self.all_specs())

    def all_hashes(self) -> list[str]:
        return hashes_of(self.all_specs())


_active: list[Environment | None] = []


def active_environment() -> Environment | None:
    if not _active:
        found = ask("environment", name=None)
        _active.append(Environment(found[1]) if found else None)
    return _active[0]


def read(name: str) -> Environment:
    return Environment(ask("environment", name=name)[1])


def all_environment_names() -> list[str]:
    return list(ask("environment_names"))


def all_environments() -> Iterator[Environment]:
    return map(read, all_environment_names())


def exists(name: str) -> bool:
    return name in all_environment_names()
