"""The job that imports recipes and describes them, in the shape of index/described.rs."""

from __future__ import annotations

import ast
import contextlib
import functools
import gc
import os
import signal
import sys
import warnings
from typing import Any, Callable

import spack.package  # noqa: F401  (Loaded here, so that nothing it reads counts as an input.)
from spack.declared import Declared
from spack.directives_meta import Directive, DirectiveError
from spack.install_test import stand_alone_tests
from spack.package_base import PackageBase
from spack.repo import class_name, load_class
from spack.spec import Spec
from spack.variant import ConditionalValue, DisjointSetsOfValues
from spack.version import Version
from spkg_runtime import inputs, repositories
from spkg_runtime.failure import describe_failure
from spkg_runtime.old_syntax import in_current_syntax
from spkg_worker import importer, origins, watching
from spkg_worker.canonical import canonical_source

_CPU_SECONDS_FOR_ONE_RECIPE = 20

_VIEW_HOOKS = {"add_files_to_view", "view_destination", "view_file_conflicts", "view_source"}
#: The modules whose hooks do what spkg does by itself, which is far quicker.
_STOCK_VIEW_HOOKS = {
    PackageBase.__module__,
    "spack.pkg.builtin.python",
    "spack.pkg.builtin.python-venv",
    "spack_repo.builtin.build_systems.python",
    "spack_repo.builtin.packages.python.package",
    "spack_repo.builtin.packages.python_venv.package",
}

#: The canonical source and the class statements' lines of each recipe that was compiled.
_syntax: dict[str, tuple[list[dict[str, Any]], dict[str, int]]] = {}


def describe(repository: int, names: list[str]) -> list[dict[str, Any]]:
    """Describe recipes of one repository. A broken one is described by its failure."""
    _prepare()
    return [_describe_one(repositories.configured[repository], name) for name in names]


@functools.cache
def _prepare() -> None:
    gc.disable()  # Next to nothing becomes garbage, and looking for it takes a third of the time.
    warnings.simplefilter("ignore")
    importer.compile_source = _compile
    watching.start()
    signal.signal(signal.SIGPROF, _give_up)


def _give_up(*_: Any) -> None:
    raise TimeoutError(f"it was still loading after {_CPU_SECONDS_FOR_ONE_RECIPE} s of CPU time")


def _compile(path: str, source: bytes) -> Any:
    if not path.endswith("/package.py"):
        return compile(source, path, "exec", dont_inherit=True)
    tree = ast.parse(source, path)
    code = compile(tree, path, "exec", dont_inherit=True)
    lines = {node.name: node.lineno for node in tree.body if isinstance(node, ast.ClassDef)}
    _syntax[path] = canonical_source(tree), lines
    return code


def _describe_one(repository: repositories.Repository, name: str) -> dict[str, Any]:
    signal.setitimer(signal.ITIMER_PROF, _CPU_SECONDS_FOR_ONE_RECIPE)
    with inputs.collected() as found:
        try:
            path = repository.filename_for_package_name(name)
            importer.import_recipe(repository, name)
            outcome = {"Ok": _Description(load_class(repository, name), path, name).as_data()}
        except (Exception, SystemExit) as error:
            outcome = {"Err": describe_failure(error)}
        signal.setitimer(signal.ITIMER_PROF, 0)
    return {"inputs": [(*source, value) for source, value in found.items()], "outcome": outcome}


class _Description:
    def __init__(self, package: Any, path: str, name: str) -> None:
        self.package = package
        self.files = {path: 0}
        self.source, lines = _syntax[path]
        self.line = lines.get(class_name(name), 1)
        self.is_legacy = repositories.loaded_files[path].is_legacy

    def as_data(self) -> dict[str, Any]:
        package = self.package
        tools = [it for it in origins.METHODS if it != "url" and getattr(package, it, None)]
        if len(tools) > 1 and not self.is_legacy:
            message = f"it sets both `{tools[0]}` and `{tools[1]}`, and can be fetched by only one"
            raise SyntaxError(message, (next(iter(self.files)), self.line, 0, ""))
        directives = list(map(self.directive, _standing_directives(package)))
        listed_maintainers = _attribute(package, "maintainers") or ()
        return {
            "directives": directives,
            "files": list(self.files),
            "line": self.line,
            "tags": sorted({str(tag).lower() for tag in getattr(package, "tags", ())}),
            "has_code": bool(package.has_code),
            "has_runtime_rules": hasattr(package, "runtime_constraints"),
            "has_external_prefix": hasattr(package, "external_prefix"),
            "about": {
                "description": (package.__doc__ or "").strip(),
                "homepage": _attribute(package, "homepage") and str(package.homepage),
                "build_system_class": str(package.build_system_class),
                "extendable": getattr(package, "extendable", False) is True,
                "maintainers": sorted(map(str, listed_maintainers)),
                "executables": list(map(str, _attribute(package, "executables") or ())),
                "libraries": _library_patterns(package),
                "supplier": _attribute(package, "supplier") and str(package.supplier),
                "has_tests": bool(stand_alone_tests(package)),
                "tests_need_compiler": bool(package.test_requires_compiler),
                "has_view_hooks": _has_view_hooks(package),
            },
            "source": self.source,
        }

    def directive(self, directive: Directive) -> tuple[Any, ...]:
        kind, file, line, when, arguments = directive
        if self.is_legacy:
            when, arguments = _modernised(directive)
        convert = _CONVERTERS.get(kind)
        try:
            data = convert(self, arguments) if convert else arguments
        except DirectiveError as error:
            # This is how to hand the directive's own place to `describe_failure`.
            raise SyntaxError(str(error), (file, line, 0, "")) from None
        return self.files.setdefault(file, len(self.files)), line, when, {kind: data}

    def version(self, arguments: dict[str, Any]) -> tuple[Any, ...]:
        version, keywords = arguments["version"], arguments["source"]
        if isinstance(version, float) and not self.is_legacy:
            raise DirectiveError(f"version {version} must be in quotes, or 1.10 would read as 1.1")
        method = origins.method_of(self.package, keywords) if self.package.has_code else None
        if method == "url" and "url" not in keywords and not self.has_url:
            method = None
        commit = keywords.get("commit") and str(keywords["commit"])
        return (
            str(version),
            bool(keywords.get("preferred")),
            bool(keywords.get("deprecated")),
            len(commit or "") == 40 or not keywords.keys().isdisjoint(origins.CHECKSUM_KEYS),
            bool(commit or keywords.get("tag") or keywords.get("branch")),
            commit or None,
            origins.source_id(method, keywords),
        )

    @functools.cached_property
    def has_url(self) -> bool:
        package = self.package
        return (
            package.url_for_version is not Declared.url_for_version
            or any(getattr(package, name, None) for name in ("pypi", "cran", "url", "urls"))
            or any("url" in call.arguments.get("source", ()) for call in package._directives)
        )

    def dependency(self, arguments: dict[str, Any]) -> dict[str, Any]:
        if "patches" not in arguments:
            return arguments
        return {**arguments, "patches": list(map(self.directive, arguments["patches"]))}

    def patch(self, arguments: dict[str, Any]) -> dict[str, Any]:
        if "://" in arguments["source"]:
            return {**arguments, "candidates": []}
        # The file lies beside the recipe or, failing that, beside that of a base class.
        candidates = [os.path.join(folder, arguments["source"]) for folder in self.folders]
        return {**arguments, "candidates": candidates}

    @functools.cached_property
    def folders(self) -> list[str]:
        modules = (sys.modules.get(base.__module__) for base in self.package.__mro__)
        files = (getattr(module, "__file__", "") for module in modules)
        recipes = [file for file in files if file in repositories.loaded_files]
        return list(dict.fromkeys(map(os.path.dirname, recipes)))

    def variant(self, arguments: dict[str, Any]) -> dict[str, Any]:
        if "data" not in arguments:  # Many classes inherit the same definition.
            arguments["data"] = _variant(arguments["definition"])
        data: dict[str, Any] = arguments["data"]
        return data

    def resource(self, arguments: dict[str, Any]) -> dict[str, Any]:
        keywords = arguments["source"]
        method = origins.method_of(None, keywords)
        if method not in keywords:
            raise DirectiveError(f"the resource '{arguments['name']}' needs a `url` or a `git`")
        return {
            "name": str(arguments["name"] or ""),
            "url": str(keywords[method]),
            "checksum": origins.checksum_of(keywords),
            "destination": arguments["destination"],
        }


_CONVERTERS: dict[str, Callable[[_Description, dict[str, Any]], Any]] = {
    "version": _Description.version,
    "depends_on": _Description.dependency,
    "extends": _Description.dependency,
    "patch": _Description.patch,
    "variant": _Description.variant,
    "resource": _Description.resource,
}


def _standing_directives(package: Any) -> list[Directive]:
    """A recipe that derives from another can drop that one's versions only in its `__init__`."""
    directives: list[Directive] = package._directives
    if package.__init__.__module__ == PackageBase.__module__:
        return directives
    with contextlib.suppress(Exception):  # It may need a concrete spec.
        package(Spec(package.name))
    return [
        call
        for call in directives
        if call.kind != "version" or Version(str(call.arguments["version"])) in package.versions
    ]


def _attribute(package: Any, name: str) -> Any:
    """A descriptive attribute of the class. A plain property has a value only on an instance."""
    value = getattr(package, name, None)
    return value if isinstance(value, (str, list, tuple)) else None


def _has_view_hooks(package: Any) -> bool:
    return any(
        base.__module__ not in _STOCK_VIEW_HOOKS and any(it in vars(base) for it in _VIEW_HOOKS)
        for base in package.__mro__
    )


def _library_patterns(package: Any) -> list[str]:
    patterns = _attribute(package, "libraries") or ()
    return [patterns] if isinstance(patterns, str) else list(map(str, patterns))


def _modernised(directive: Directive) -> tuple[tuple[str, ...], dict[str, Any]]:
    def spelled(text: str) -> str:
        return in_current_syntax(text, directive.file)

    arguments = directive.arguments
    if "spec" in arguments:
        arguments = {**arguments, "spec": spelled(arguments["spec"])}
    if "specs" in arguments:
        arguments = {**arguments, "specs": list(map(spelled, arguments["specs"]))}
    return tuple(map(spelled, directive.when)), arguments


def _variant(definition: Any) -> dict[str, Any]:
    values = definition.values
    is_boolean = not definition.multi and values == (True, False)
    default = definition.default
    if is_boolean:
        default = default in (True, "True", "true", "TRUE")
    if values is not None:
        validator = "Listed"
    else:
        validator = "Function" if definition.value_check else "Anything"
    sets = values.sets if isinstance(values, DisjointSetsOfValues) else None
    return {
        "name": definition.name,
        "description": definition.description,
        "kind": "Multi" if definition.multi else "Bool" if is_boolean else "Single",
        "default": str(default),
        "values": [
            (str(value), value.when if isinstance(value, ConditionalValue) else True, sets and n)
            for n, members in enumerate(sets or [values or ()])
            for value in members
        ],
        "validator": validator,
        "rule": definition.allowed_values if values is None else "",
        "has_group_validator": definition.group_validator is not None,
        "sticky": definition.sticky,
    }
