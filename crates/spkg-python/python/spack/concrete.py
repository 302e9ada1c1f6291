"""Concrete specs: the nodes of a graph, each with a prefix and a package object."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from spack import traverse
from spack.error import NoHeadersError, NoLibrariesError, NothingFoundError, SpecError
from spack.module_globals import is_legacy
from spack.repo import get_pkg_class
from spack.spec import Spec
from spack.traverse import DepTypes
from spack.util.file_lists import HeaderList, LibraryList, find_headers, find_installed_library
from spack.util.lang import cached_property
from spack.util.prefix import Prefix
from spkg_runtime.channel import ask

LANGUAGES = ("c", "cxx", "fortran")

_nodes: dict[str, ConcreteSpec] = {}


class Edge(NamedTuple):
    """`parent` needs `spec` in the ways that `deptypes` names, as the provider of `virtuals`."""

    parent: ConcreteSpec
    spec: ConcreteSpec
    deptypes: tuple[str, ...]
    virtuals: tuple[str, ...]

    def has(self, *deptypes: str) -> bool:
        """Whether the edge is of any of these types."""
        return not {*deptypes}.isdisjoint(self.deptypes)


class Query(NamedTuple):
    """How a dependency was asked for: `spec["mpi:cxx"]` names a virtual, with one parameter."""

    name: str
    extra_parameters: list[str]
    isvirtual: bool


def load(dag_hash: str) -> ConcreteSpec:
    """The node with this hash. A worker has one object for each."""
    if dag_hash not in _nodes:
        register(ask("graph", hash=dag_hash))
    return _nodes[dag_hash]


def register(nodes: list[dict[str, Any]]) -> None:
    """Makes an object for each node that spkg has described. Dependencies come first."""
    for facts in nodes:
        _nodes[facts["hash"]] = ConcreteSpec(facts)


class ConcreteSpec(Spec):
    """A node of a concrete graph. Recipes hang attributes of their own on it, such as `mpicc`."""

    concrete = True

    def __init__(self, facts: dict[str, Any]) -> None:
        super().__init__(
            "/" + facts["hash"],
            external_path=facts["external_path"],
            external_modules=facts["external_modules"],
        )
        self._node = facts
        self.extra_attributes = facts["extra_attributes"] or {}
        self.last_query = Query(self.name, [], False)
        self._parents: list[Edge] = []
        self._edges = [
            Edge(self, _nodes[edge["hash"]], tuple(edge["deptypes"]), tuple(edge["virtuals"]))
            for edge in facts["dependencies"]
        ]
        self._edges.sort(key=lambda edge: edge.spec.name)
        for edge in self._edges:
            edge.spec._parents.append(edge)

    @property
    def _facts(self) -> dict[str, Any]:
        return self._node

    def __str__(self) -> str:
        return str(super()._facts["text"])

    def __hash__(self) -> int:
        return hash(self.text)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Spec) and self.text == other.text

    def copy(self, **_options: object) -> ConcreteSpec:
        return self

    def __deepcopy__(self, _memo: object) -> ConcreteSpec:
        return self

    def dag_hash(self, length: int | None = None) -> str:
        return self.text[1:][:length]

    @property
    def short_spec(self) -> str:
        place = f"platform={self.platform} os={self.os} target={self.target}"
        return f"{self.format('{name}{@version}{variants}')} {place}/{self.dag_hash(7)}"

    @property
    def build_spec(self) -> ConcreteSpec:
        """The spec that was really built, which is this one unless it is spliced."""
        original = self._node["build_spec"]
        if original is None:
            return self
        if original not in _nodes:
            # The nodes that both graphs have stay, with what recipes have hung on them.
            register([node for node in ask("graph", hash=original) if node["hash"] not in _nodes])
        return _nodes[original]

    @property
    def spliced(self) -> bool:
        return any(node._node["build_spec"] for node in self.traverse())

    @property
    def prefix(self) -> Prefix:
        if self._node["prefix"] is None:
            raise SpecError(f"the prefix of {self.name}@{self.version} is not known here")
        return Prefix(self._node["prefix"])

    @cached_property
    def package(self) -> Any:
        """The instance of this node's recipe."""
        return get_pkg_class(self._node["recipe"])(_nodes[self.dag_hash()])

    @property
    def compiler(self) -> ConcreteSpec:
        """The compiler of the first language that the node uses."""
        for language in LANGUAGES:
            for compiler in self.dependencies(virtuals=language):
                return compiler
        if self.build_spec is not self:
            return self.build_spec.compiler
        raise AttributeError(f"{self.name} depends on no compiler")

    def edges_to_dependencies(
        self, name: str | None = None, deptype: DepTypes = "all", *, virtuals: DepTypes = ()
    ) -> list[Edge]:
        """The edges that leave this node, by name; each argument narrows the choice."""
        types, wanted = traverse.type_names(deptype), traverse.type_names(virtuals or ())
        return [
            edge
            for edge in self._edges
            if (name is None or name == edge.spec.name)
            and (types == traverse.ALL_TYPES or edge.has(*types))
            and (not wanted or any(virtual in wanted for virtual in edge.virtuals))
        ]

    def dependencies(
        self, name: str | None = None, deptype: DepTypes = "all", *, virtuals: DepTypes = ()
    ) -> list[ConcreteSpec]:
        """The direct dependencies; each argument narrows the choice."""
        return [edge.spec for edge in self.edges_to_dependencies(name, deptype, virtuals=virtuals)]

    def dependents(self, name: str | None = None, deptype: DepTypes = "all") -> list[ConcreteSpec]:
        """The nodes that depend directly on this one, among those that the worker has loaded."""
        types = traverse.type_names(deptype)
        parents = (edge.parent for edge in self._parents if edge.has(*types))
        return [parent for parent in parents if name in (None, parent.name)]

    @property
    def root(self) -> ConcreteSpec:
        return self._parents[0].parent.root if self._parents else self

    def has_virtual_dependency(self, virtual: str) -> bool:
        return bool(self.dependencies(virtuals=virtual))

    def traverse(
        self,
        *,
        root: bool = True,
        order: str = "pre",
        direction: str = "children",
        deptype: DepTypes = "all",
        depth: bool = False,
        deptype_query: object = None,  # Old recipes pass it, and Spack ignored it.
    ) -> Iterator[Any]:
        """Each node of the graph once, in `pre`, `post`, `breadth` or `topo` order."""
        step = ConcreteSpec.dependencies if direction == "children" else ConcreteSpec.dependents

        def children(node: ConcreteSpec) -> list[ConcreteSpec]:
            return step(node, None, deptype)

        if order in ("pre", "post"):
            walk = traverse.depth_first(self, children, parents_first=order == "pre")
        elif order == "breadth":
            walk = traverse.breadth_first(self, children)
        elif order == "topo":
            walk = enumerate(traverse.topological([self], children))
        else:
            raise ValueError(f"`{order}` is not an order of traversal")
        return ((level, node) if depth else node for level, node in walk if root or level)

    def _visible_edges(self) -> Iterator[Edge]:
        """What a build can see, nearest first: its own tools, then all it links or runs."""
        yield from self.edges_to_dependencies(deptype=("build", "test"))
        yield Edge(self, self, (), ())
        for node in self.traverse(order="breadth", deptype=("link", "run")):
            yield from node.edges_to_dependencies(deptype=("link", "run"))
        if is_legacy(self.package):  # Spack once showed a recipe the whole graph.
            for node in self.traverse(order="breadth"):
                yield from node.edges_to_dependencies()

    def _lookup(self, name: str) -> Edge | None:
        matches = (e for e in self._visible_edges() if name == e.spec.name or name in e.virtuals)
        return next(matches, None)

    def __getitem__(self, key: str) -> Dependency:
        name, _, listed = key.partition(":")
        edge = self._lookup(name)
        if edge is None:
            raise KeyError(f"{self.name}@{self.version} does not depend on {name}")
        parameters = [word.strip() for word in listed.split(",")] if listed else []
        return Dependency(edge.spec, Query(name, parameters, name in edge.virtuals), self)

    def _answer(self, attribute: str, package: Any) -> Any:
        """The package's attribute, preferring one for the virtual, such as `blas_libs`."""
        query = self.last_query
        for name in [f"{query.name}_{attribute}"] * query.isvirtual + [attribute]:
            value = getattr(package, name, NotImplemented)
            if value is None:
                raise NothingFoundError(f"{package.name} found no `{name}` in {self.prefix}")
            if value is not NotImplemented:
                return value
        return None

    @property
    def home(self) -> Prefix:
        """The folder that holds `bin`, `lib` and `include`: usually the prefix."""
        home: Prefix = vars(self).get("home") or self._answer("home", self.package)
        return home

    @home.setter
    def home(self, folder: Prefix) -> None:
        """Before 2022 this was one of the attributes that a recipe hung on its spec."""
        vars(self)["home"] = folder

    @property
    def command(self) -> Any:
        """The package's main program."""
        return self._answer("command", self.package)

    @property
    def headers(self) -> HeaderList:
        """What the recipe says, or else every header under `include`."""
        headers: HeaderList | None = self._answer("headers", self.package)
        if headers is None:
            headers = find_headers("*", self.package.home.include, recursive=True)
            if not headers:
                raise NoHeadersError(f"found no headers of {self.name} in {self.package.home}")
        return headers

    @property
    def libs(self) -> LibraryList:
        """What the recipe says, or else the library that is named after the package."""
        libraries: LibraryList | None = self._answer("libs", self.package)
        return self._namesake_libraries() if libraries is None else libraries

    def _namesake_libraries(self) -> LibraryList:
        pattern = "lib" + self.name.removeprefix("lib").replace("-", "?")
        kinds = (("so", "~shared"), ("a", "+shared"))
        wanted = (extension for extension, excluded_by in kinds if not self.satisfies(excluded_by))
        if found := find_installed_library(pattern, self.package.home, wanted):
            return found
        raise NoLibrariesError(self.name, self.package.home)


class Dependency(ConcreteSpec):
    """What `spec[name]` gives: the node itself, remembering how and by whom it was asked for."""

    __slots__ = ("_asker", "_query")

    def __init__(self, node: ConcreteSpec, query: Query, asker: ConcreteSpec) -> None:
        self.__dict__ = node.__dict__
        self._query = self.last_query = query
        self._asker = asker

    def _answer(self, attribute: str, package: Any) -> Any:
        self.last_query = self._query  # Recipes read it from their own spec.
        if attribute == "command" and self.name == "python":
            # A package that builds in a virtual environment must run that one's interpreter.
            package = next((v.package for v in self._asker.dependencies("python-venv")), package)
        return super()._answer(attribute, package)
