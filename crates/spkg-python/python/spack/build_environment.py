"""Asks each package of a graph for its share of an environment."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterable
from typing import Any

from spack import builder, traverse
from spack.compilers import configured_environment
from spack.concrete import ConcreteSpec, Edge
from spack.module_globals import ModuleChangePropagator, set_late_globals, set_package_globals
from spack.util.environment import EnvironmentModifications, filter_system_paths, is_system_path

#: Wraps each call of recipe code. A dry run uses it to go on after a failure.
Guard = Callable[[], "contextlib.AbstractContextManager[Any]"]

_TOOL = ("build", "test")
_RUNTIME = ("link", "run")
#: A compiler names itself in these for its users, which would bypass the wrapper.
_COMPILER_VARIABLES = ("CC", "CXX", "F77", "FC")
_PKG_CONFIG = [(f"{folder}/pkgconfig", "PKG_CONFIG_PATH") for folder in ("lib", "lib64", "share")]

#: Folders of a prefix, and the variable that lists each, for a package that is...
_FOUND_BY_BUILDS = [("", "CMAKE_PREFIX_PATH"), *_PKG_CONFIG]
_RUN = [("bin", "PATH"), ("bin64", "PATH")]
_USED = [("man", "MANPATH"), ("share/man", "MANPATH"), ("share/aclocal", "ACLOCAL_PATH")]


def _below(specs: Iterable[ConcreteSpec], deptype: traverse.DepTypes) -> set[ConcreteSpec]:
    """The specs and all that they reach by these kinds of edge."""
    return {node for spec in specs for node in spec.traverse(deptype=deptype)}


def _add_folders(
    env: EnvironmentModifications, spec: ConcreteSpec, folders: Iterable[tuple[str, str]]
) -> None:
    if is_system_path(spec.prefix):
        return
    for folder, variable in folders:
        if not folder or os.path.isdir(spec.prefix.join(folder)):
            env.prepend_path(variable, spec.prefix.join(folder) if folder else spec.prefix)


class Participants:
    """The packages that shape an environment, in the order in which they do.

    Each prepends to search paths, so those that come last win: dependents come after their
    dependencies, and all that spkg built after the externals.
    """

    def __init__(
        self, roots: list[ConcreteSpec], root_edges: traverse.DepTypes, members: set[ConcreteSpec]
    ) -> None:
        def children(node: ConcreteSpec) -> list[ConcreteSpec]:
            return node.dependencies(deptype=root_edges if node in roots else _RUNTIME)

        ranked = [node for node in traverse.topological(roots, children) if node in members]
        inner = [node for node in ranked if children(node)]
        leaves = [child for node in inner for child in children(node) if not children(child)]
        order = [node for node in dict.fromkeys(inner + roots + leaves) if node in members]
        order.reverse()
        self.order = sorted(order, key=lambda node: not node.external)
        self._dependents: dict[ConcreteSpec, list[Edge]] = {node: [] for node in order}
        for edge in (edge for node in self.order for edge in node.edges_to_dependencies()):
            self._dependents.get(edge.spec, []).append(edge)

    @classmethod
    def of_run(cls, roots: Iterable[ConcreteSpec]) -> Participants:
        """All that the roots link or run."""
        roots = list(roots)
        return cls(roots, _RUNTIME, _below(roots, _RUNTIME))

    def set_globals(self, guard: Guard = contextlib.nullcontext) -> None:
        """Gives each recipe its globals, and lets each dependency add to them."""
        for node in self.order:
            with guard():
                set_package_globals(node.package)
        for node in self.order:
            for edge in self._dependents[node]:
                with guard():
                    module = ModuleChangePropagator(edge.parent.package)
                    node.package.setup_dependent_package(module, edge.parent)

    def run_changes(self, node: ConcreteSpec) -> EnvironmentModifications:
        """What using `node`, and its dependents among these packages, takes."""
        env = EnvironmentModifications()
        for edge in self._dependents[node]:
            if edge.has(*_RUNTIME):
                node.package.setup_dependent_run_environment(env, edge.parent)
        node.package.setup_run_environment(env)
        env.extend(configured_environment(node))
        return env


class BuildParticipants(Participants):
    """A package to build, what it links, its tools, and what those need in order to run."""

    def __init__(self, root: ConcreteSpec) -> None:
        self.root = root
        tools = set(root.dependencies(deptype=_TOOL))
        self._running = _below(tools, _RUNTIME)
        self._on_path = tools.union(*(node.dependencies(deptype="run") for node in self._running))
        self._findable = (tools | _below([root], "link")) - {root}
        super().__init__([root], (*_TOOL, "link"), {root} | self._findable | self._running)

    def set_globals(self, guard: Guard = contextlib.nullcontext) -> None:
        super().set_globals(guard)
        with guard():
            set_late_globals(self.root.package)

    def changes(self, guard: Guard = contextlib.nullcontext) -> EnvironmentModifications:
        """The changes of all packages, the root's own last."""
        env = EnvironmentModifications()
        for node in self.order:
            with guard():
                self._add_share(env, node)
        return env

    def _add_share(self, env: EnvironmentModifications, node: ConcreteSpec) -> None:
        if node == self.root:
            builder.create(node.package).setup_build_environment(env)
        if node in self._findable:
            _add_folders(env, node, _FOUND_BY_BUILDS)
            builder.create(node.package).setup_dependent_build_environment(env, self.root)
        if node in self._on_path:
            _add_folders(env, node, _RUN)
        if node in self._running:
            changes = self.run_changes(node)
            changes.drop(*_COMPILER_VARIABLES)
            env.extend(changes)


class TestParticipants(Participants):
    """An installed package, what it needs to run, and the tools of its tests, given by hash."""

    def __init__(self, root: ConcreteSpec, helpers: list[str], compilers: list[str]) -> None:
        self.root = root
        direct = root.dependencies()
        helping = {node for node in direct if node.dag_hash() in helpers}
        self._compilers = {node for node in direct if node.dag_hash() in compilers}
        self._running = _below([root, *helping], _RUNTIME)
        run = (node.dependencies(deptype="run") for node in self._running)
        self._on_path = helping.union([root], self._compilers, *run)
        members = self._running | _below(self._compilers, _RUNTIME)
        super().__init__([root], (*_TOOL, *_RUNTIME), members)

    def changes(self) -> EnvironmentModifications:
        """The changes of all packages, the root's own last."""
        env = EnvironmentModifications()
        for node in self.order:
            if node in self._compilers:
                builder.create(node.package).setup_dependent_build_environment(env, self.root)
            if node in self._on_path:
                _add_folders(env, node, _RUN)
            changes = self.run_changes(node)
            if self._compilers and node != self.root:
                changes.drop(*_COMPILER_VARIABLES)
            env.extend(changes)
        return env


def environment_modifications_for_specs(
    *specs: ConcreteSpec, set_package_py_globals: bool = True
) -> EnvironmentModifications:
    """The changes with which these installed specs can be used."""
    participants = Participants.of_run(specs)
    if set_package_py_globals:
        participants.set_globals()
    env = EnvironmentModifications()
    for node in participants.order:
        _add_folders(env, node, _RUN + _USED + _FOUND_BY_BUILDS)
        env.extend(participants.run_changes(node))
    return env


def get_cmake_prefix_path(pkg: Any) -> list[str]:
    """Where CMake should look: the package's tools and all it links, nearest first."""
    root = pkg.spec
    linked = _below([root], "link")

    def children(node: ConcreteSpec) -> list[ConcreteSpec]:
        deptype = (*_TOOL, "link") if node == root else ("link",)
        return node.dependencies(deptype=deptype) if node in linked else []

    found = sorted(traverse.topological([root], children)[1:], key=lambda node: node.external)
    return filter_system_paths(path for node in found for path in node.package.cmake_prefix_paths)
