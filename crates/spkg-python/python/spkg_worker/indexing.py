"""The job that imports recipes and describes them, in the shape of index/described.rs."""

from __future__ import annotations

import ast
import contextlib
import functools
import gc
import itertools
import os
import signal
import sys
import warnings
from json.encoder import encode_basestring_ascii as _quoted
from typing import Any, Callable, NamedTuple

import spack.package  # noqa: F401  (Loaded here, so that nothing it reads counts as an input.)
from spack.declared import Declared
from spack.directives_meta import Directive, DirectiveError, inherited_directives
from spack.install_test import stand_alone_tests
from spack.package_base import PackageBase
from spack.repo import class_name, load_class
from spack.spec import Spec
from spack.variant import ConditionalValue, DisjointSetsOfValues
from spack.version import Version
from spkg_runtime import inputs, repositories
from spkg_runtime.channel import Encoded, encode
from spkg_runtime.failure import describe_failure
from spkg_runtime.old_syntax import in_current_syntax
from spkg_worker import importer, origins, plain_calls, watching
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
#: What classes with these bases inherit, in a repository that is old or is not.
_inheritances: dict[tuple[tuple[type, ...], bool], _Inheritance] = {}


class _Inheritance(NamedTuple):
    """Directives that are described alike in each class that starts with them."""

    directives: list[Directive]
    #: The files that they stand in, numbered from 1.
    files: dict[str, int]
    #: Their descriptions in JSON, without brackets around them.
    encoded: str


def describe(repository: int, names: list[str]) -> Encoded:
    """Describe recipes of one repository. A broken one is described by its failure."""
    _prepare()
    reports = [_describe_one(repositories.configured[repository], name) for name in names]
    return Encoded(f"[{','.join(reports)}]")


@functools.cache
def _prepare() -> None:
    gc.disable()  # Next to nothing becomes garbage, and looking for it takes a third of the time.
    warnings.simplefilter("ignore")
    importer.compile_source = _compile
    watching.start()
    signal.signal(signal.SIGPROF, _give_up)


def _give_up(*_: Any) -> None:
    raise TimeoutError(f"it was still loading after {_CPU_SECONDS_FOR_ONE_RECIPE} s of CPU time")


def _compile(path: str, source: bytes, scope: dict[str, Any]) -> Any:
    if not path.endswith("/package.py"):
        return compile(source, path, "exec", dont_inherit=True)
    tree = plain_calls.parse(path, source, scope)
    code = compile(tree, path, "exec", dont_inherit=True)
    lines = {node.name: node.lineno for node in tree.body if isinstance(node, ast.ClassDef)}
    _syntax[path] = canonical_source(tree), lines
    return code


def _describe_one(repository: repositories.Repository, name: str) -> str:
    signal.setitimer(signal.ITIMER_PROF, _CPU_SECONDS_FOR_ONE_RECIPE)
    failures_before = len(plain_calls.failed_files)
    with inputs.collected() as found:
        try:
            path = repository.filename_for_package_name(name)
            importer.import_recipe(repository, name)
            description = _Description(load_class(repository, name), path, name)
            outcome = f'{{"Ok":{description.encoded()}}}'
        except (Exception, SystemExit) as error:
            outcome = encode({"Err": describe_failure(error)})
        signal.setitimer(signal.ITIMER_PROF, 0)
    plain_calls.forget_runs()
    if len(plain_calls.failed_files) > failures_before:
        return _describe_one(repository, name)
    listed = encode([(*source, value) for source, value in found.items()])
    return f'{{"inputs":{listed},"outcome":{outcome}}}'


class _Description:
    def __init__(self, package: Any, path: str, name: str) -> None:
        self.package = package
        self.files = {path: 0}
        self.source, lines = _syntax[path]
        self.line = lines.get(class_name(name), 1)
        self.is_legacy = repositories.loaded_files[path].is_legacy

    def encoded(self) -> str:
        package = self.package
        tools = [it for it in origins.METHODS if it != "url" and getattr(package, it, None)]
        if len(tools) > 1 and not self.is_legacy:
            message = f"it sets both `{tools[0]}` and `{tools[1]}`, and can be fetched by only one"
            raise SyntaxError(message, (next(iter(self.files)), self.line, 0, ""))
        directives = self.encoded_directives()
        return f'{{"directives":[{directives}],{encode(self.other_facts())[1:]}'

    def encoded_directives(self) -> str:
        """Half of all directives are inherited from a few build systems, and are encoded once."""
        directives = _standing_directives(self.package)
        inherited = self.inheritance()
        count = len(inherited.directives)
        if directives[:count] != inherited.directives or self.files.keys() & inherited.files:
            return self.encode_all(directives)
        self.files.update(inherited.files)
        return ",".join(filter(None, (inherited.encoded, self.encode_all(directives[count:]))))

    def inheritance(self) -> _Inheritance:
        key = self.package.__bases__, self.is_legacy
        if key not in _inheritances:
            alike = list(itertools.takewhile(_is_alike_in_any_class, inherited_directives(key[0])))
            own_files, self.files = self.files, {"": 0}
            encoded = self.encode_all(alike)
            del self.files[""]
            _inheritances[key] = _Inheritance(alike, self.files, encoded)
            self.files = own_files
        return _inheritances[key]

    def encode_all(self, directives: list[Directive]) -> str:
        return ",".join(map(self.directive, directives))

    def other_facts(self) -> dict[str, Any]:
        package = self.package
        listed_maintainers = _attribute(package, "maintainers") or ()
        return {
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
                "has_tests": _has_tests(package),
                "tests_need_compiler": bool(package.test_requires_compiler),
                "has_view_hooks": any(map(_has_view_hooks, package.__mro__)),
            },
            "source": self.source,
        }

    def directive(self, directive: Directive) -> str:
        kind, file, line, when, arguments = directive
        if self.is_legacy:
            when, arguments = _modernised(directive)
        convert = _CONVERTERS.get(kind)
        try:
            data = convert(self, arguments) if convert else encode(arguments)
        except DirectiveError as error:
            # This is how to hand the directive's own place to `describe_failure`.
            raise SyntaxError(str(error), (file, line, 0, "")) from None
        number = self.files.setdefault(file, len(self.files))
        return f'[{number},{line},{_encode_words(when)},{{"{kind}":{data}}}]'

    def version(self, arguments: dict[str, Any]) -> str:
        version, keywords = arguments["version"], arguments["source"]
        if isinstance(version, float) and not self.is_legacy:
            raise DirectiveError(f"version {version} must be in quotes, or 1.10 would read as 1.1")
        if len(keywords) == 1 and "sha256" in keywords and self.package.has_code and self.has_url:
            checksum = _quoted(str(keywords["sha256"]))  # Most versions are like this.
            return f"[{_quoted(str(version))},false,false,true,false,null,{checksum}]"
        method = origins.method_of(self.package, keywords) if self.package.has_code else None
        if method == "url" and "url" not in keywords and not self.has_url:
            method = None
        commit = keywords.get("commit") and str(keywords["commit"])
        facts = (
            str(version),
            bool(keywords.get("preferred")),
            bool(keywords.get("deprecated")),
            len(commit or "") == 40 or not keywords.keys().isdisjoint(origins.CHECKSUM_KEYS),
            bool(commit or keywords.get("tag") or keywords.get("branch")),
            commit or None,
            origins.source_id(method, keywords),
        )
        return encode(facts)

    @functools.cached_property
    def has_url(self) -> bool:
        package = self.package
        return (
            package.url_for_version is not Declared.url_for_version
            or any(getattr(package, name, None) for name in ("pypi", "cran", "url", "urls"))
            or any("url" in call.arguments.get("source", ()) for call in package._directives)
        )

    def dependency(self, arguments: dict[str, Any]) -> str:
        patches = self.encode_all(arguments["patches"]) if "patches" in arguments else ""
        return f"[{_quoted(arguments['spec'])},{_encode_words(arguments['types'])},[{patches}]]"

    def patch(self, arguments: dict[str, Any]) -> str:
        if "://" in arguments["source"]:
            return encode({**arguments, "candidates": []})
        # The file lies beside the recipe or, failing that, beside that of a base class.
        candidates = [os.path.join(folder, arguments["source"]) for folder in self.folders]
        return encode({**arguments, "candidates": candidates})

    @functools.cached_property
    def folders(self) -> list[str]:
        modules = (sys.modules.get(base.__module__) for base in self.package.__mro__)
        files = (getattr(module, "__file__", "") for module in modules)
        recipes = [file for file in files if file in repositories.loaded_files]
        return list(dict.fromkeys(map(os.path.dirname, recipes)))

    def variant(self, arguments: dict[str, Any]) -> str:
        return encode(_variant(arguments["definition"]))

    def resource(self, arguments: dict[str, Any]) -> str:
        keywords = arguments["source"]
        method = origins.method_of(None, keywords)
        if method not in keywords:
            raise DirectiveError(f"the resource '{arguments['name']}' needs a `url` or a `git`")
        facts = {
            "name": str(arguments["name"] or ""),
            "url": str(keywords[method]),
            "checksum": origins.checksum_of(keywords),
            "destination": arguments["destination"],
        }
        return encode(facts)


_CONVERTERS: dict[str, Callable[[_Description, dict[str, Any]], str]] = {
    "version": _Description.version,
    "depends_on": _Description.dependency,
    "extends": _Description.dependency,
    "patch": _Description.patch,
    "variant": _Description.variant,
    "resource": _Description.resource,
}


@functools.cache
def _encode_words(words: tuple[str, ...]) -> str:
    return encode(words)


def _is_alike_in_any_class(directive: Directive) -> bool:
    """Versions and patches depend on the class's addresses and folders."""
    return directive.kind not in ("version", "patch") and "patches" not in directive.arguments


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


def _has_tests(package: Any) -> bool:
    return any(map(_names_a_test, package.__mro__)) and bool(stand_alone_tests(package))


@functools.cache
def _names_a_test(cls: type) -> bool:
    return cls is not PackageBase and any(name.startswith("test_") for name in vars(cls))


@functools.cache
def _has_view_hooks(cls: type) -> bool:
    return cls.__module__ not in _STOCK_VIEW_HOOKS and not vars(cls).keys().isdisjoint(_VIEW_HOOKS)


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
