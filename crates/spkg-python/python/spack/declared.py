"""What a package class knows about itself: its name, and what its directives declared."""

from __future__ import annotations

import os
import sys
from types import ModuleType, SimpleNamespace
from typing import Any, Callable, Generic, TypeVar

import spack.spec
import spack.version
from spack.detection import Detectable
from spack.directives_meta import Directive, claim_directives
from spack.error import NoURLError, SpackError
from spack.variant import Variant
from spkg_runtime import repositories
from spkg_runtime.old_syntax import in_current_syntax

_Value = TypeVar("_Value")
_REQUIRED = object()


class _per_class(Generic[_Value]):
    """A property of a class and its instances, computed once for each class."""

    def __init__(self, compute: Callable[[Any], _Value]) -> None:
        self.compute = compute
        self.values: dict[type, _Value] = {}

    def __get__(self, instance: Any, owner: type) -> _Value:
        if owner not in self.values:
            self.values[owner] = self.compute(owner)
        return self.values[owner]


def directives_of(cls: Any, *kinds: str) -> list[Directive]:
    return [directive for directive in cls._directives if directive.kind in kinds]


def condition_of(directive: Directive) -> Any:
    """The spec under which a directive applies."""
    first, *rest = [in_current_syntax(text, directive.file) for text in directive.when] or [""]
    condition = spack.spec.Spec(first)
    for text in rest:
        condition.constrain(text)
    return condition


def _by_condition(cls: Any, *kinds: str) -> dict[Any, list[dict[str, Any]]]:
    grouped: dict[Any, list[dict[str, Any]]] = {}
    for directive in directives_of(cls, *kinds):
        grouped.setdefault(condition_of(directive), []).append(directive.arguments)
    return grouped


def _records(cls: Any, kind: str) -> dict[Any, list[SimpleNamespace]]:
    grouped = _by_condition(cls, kind).items()
    return {when: [SimpleNamespace(**entry) for entry in entries] for when, entries in grouped}


def _home(cls: type) -> tuple[str, repositories.Repository]:
    path = getattr(sys.modules[cls.__module__], "__file__", "")
    if path not in repositories.loaded_files:
        raise AttributeError(f"{cls.__name__} is not the class of a recipe")
    return path, repositories.loaded_files[path]


class Declared(Detectable):
    """The base of all package classes."""

    _directives: list[Directive] = []
    spec: Any

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls._directives = claim_directives(cls.__bases__)

    @_per_class
    def name(cls: Any) -> str:
        path, repository = _home(cls)
        folder = os.path.basename(os.path.dirname(path))
        return folder if repository.is_legacy else folder.lstrip("_").replace("_", "-")

    @_per_class
    def namespace(cls: Any) -> str:
        return _home(cls)[1].namespace

    @_per_class
    def fullname(cls: Any) -> str:
        return f"{cls.namespace}.{cls.name}"

    @_per_class
    def module(cls: Any) -> ModuleType:
        return sys.modules[cls.__module__]

    @_per_class
    def package_dir(cls: Any) -> str:
        return str(os.path.dirname(cls.module.__file__))

    @_per_class
    def maintainers(cls: Any) -> list[str]:
        calls = directives_of(cls, "maintainers")
        return sorted({name for call in calls for name in call.arguments["names"]})

    @_per_class
    def versions(cls: Any) -> dict[Any, dict[str, Any]]:
        return {
            spack.version.Version(str(entry.arguments["version"])): entry.arguments["source"]
            for entry in directives_of(cls, "version")
        }

    @_per_class
    def variants(cls: Any) -> dict[Any, Any]:
        """Definitions by condition and name; for a recipe of before Spack 0.23, by name too."""
        definitions = _VariantTable(cls)
        for when, entries in _by_condition(cls, "variant").items():
            definitions[when] = {entry["definition"].name: entry["definition"] for entry in entries}
        return definitions

    @_per_class
    def dependencies(cls: Any) -> dict[Any, dict[str, SimpleNamespace]]:
        table: dict[Any, dict[str, SimpleNamespace]] = {}
        for when, entries in _by_condition(cls, "depends_on", "extends").items():
            specs = [spack.spec.Spec(entry["spec"]) for entry in entries]
            table[when] = {spec.name: SimpleNamespace(name=spec.name, spec=spec) for spec in specs}
        return table

    @_per_class
    def extendees(cls: Any) -> dict[str, tuple[Any, Any]]:
        calls = directives_of(cls, "extends")
        pairs = [(spack.spec.Spec(call.arguments["spec"]), condition_of(call)) for call in calls]
        return {pair[0].name: pair for pair in pairs}

    @_per_class
    def provided(cls: Any) -> dict[Any, list[Any]]:
        return {
            when: [spack.spec.Spec(text) for entry in entries for text in entry["specs"]]
            for when, entries in _by_condition(cls, "provides").items()
        }

    @_per_class
    def conflicts(cls: Any) -> dict[Any, list[tuple[Any, str | None]]]:
        return {
            when: [(spack.spec.Spec(entry["spec"]), entry["message"]) for entry in entries]
            for when, entries in _by_condition(cls, "conflicts").items()
        }

    @_per_class
    def licenses(cls: Any) -> dict[Any, str]:
        return {when: found[-1].identifier for when, found in _records(cls, "license").items()}

    @_per_class
    def patches(cls: Any) -> dict[Any, list[SimpleNamespace]]:
        return _records(cls, "patch")

    @_per_class
    def resources(cls: Any) -> dict[Any, list[SimpleNamespace]]:
        table = _records(cls, "resource")
        for resource in (resource for found in table.values() for resource in found):
            source = resource.source
            resource.fetcher = SimpleNamespace(**{**source, "url": source.get("url")})
        return table

    @classmethod
    def variant_names(cls) -> list[str]:
        return sorted({call.arguments["definition"].name for call in directives_of(cls, "variant")})

    @classmethod
    def has_variant(cls, name: str) -> bool:
        return name in cls.variant_names()

    @classmethod
    def variant_definitions(cls, name: str) -> list[tuple[Any, Variant]]:
        """A variant's conditions and definitions. Of those that apply, the last counts."""
        calls = directives_of(cls, "variant")
        named = [call for call in calls if call.arguments["definition"].name == name]
        return [(condition_of(call), call.arguments["definition"]) for call in named]

    @classmethod
    def dependency_names(cls) -> list[str]:
        return sorted({name for by_name in cls.dependencies.values() for name in by_name})

    @classmethod
    def provided_virtual_names(cls) -> list[str]:
        return sorted({spec.name for specs in cls.provided.values() for spec in specs})

    @classmethod
    def version_or_package_attr(cls, attr: str, version: Any, default: Any = _REQUIRED) -> Any:
        """A keyword of the version's directive, or else the attribute of the class."""
        value = cls.versions.get(version, {}).get(attr, getattr(cls, attr, default))
        if value is _REQUIRED:
            raise SpackError(f"{cls.name} has no `{attr}`")
        return value

    @classmethod
    def needs_commit(cls, version: Any) -> bool:
        declared = cls.versions.get(version, {})
        is_named = any(declared.get(key) for key in ("commit", "tag", "branch"))
        return is_named or hasattr(version, "ref_version")

    @classmethod
    def version_urls(cls) -> dict[Any, str]:
        """The URLs that single versions name, oldest version first."""
        urls = {version: found["url"] for version, found in cls.versions.items() if "url" in found}
        return {version: urls[version] for version in sorted(urls)}

    @property
    def all_urls(self) -> list[str]:
        general = [getattr(self, "url", None), *getattr(self, "urls", [])[:1]]
        return [url for url in general if url] + list(self.version_urls().values())

    def nearest_url(self, version: Any) -> str | None:
        """The URL of the closest version at or below `version`, or else of the oldest."""
        urls = self.version_urls()
        at_or_below = [url for other, url in urls.items() if other <= version]
        return at_or_below[-1] if at_or_below else next(iter(urls.values()), None)

    def url_version(self, version: Any) -> str:
        """How a version is spelled in URLs."""
        return str(version)

    def url_for_version(self, version: Any) -> str:
        return self._candidate_urls(version, None)[0]

    def all_urls_for_version(self, version: Any) -> list[str]:
        """Every address of a version's archive, best first."""
        is_custom = type(self).url_for_version is not Declared.url_for_version
        return self._candidate_urls(version, self.url_for_version if is_custom else None)

    def _candidate_urls(self, version: Any, custom: Callable[[Any], str] | None) -> list[str]:
        from spack.url import has_version, substitute_version

        if isinstance(version, str):
            version = spack.version.Version(version)
        mirrors = list(getattr(self, "urls", None) or [])
        patterns = [getattr(self, "url", None), *mirrors, getattr(self, "list_url", None)]
        urls = [self.versions.get(version, {}).get("url"), custom(version) if custom else None]
        spelled = self.url_version(version)
        urls += [substitute_version(url, spelled) for url in patterns if url and has_version(url)]
        if not any(urls):
            fallback = patterns[0] or next(iter(mirrors), None) or self.nearest_url(version)
            if not fallback:
                raise NoURLError(type(self))
            urls = [substitute_version(fallback, spelled)]
        return [url for url in dict.fromkeys(urls) if url]


class _VariantTable(dict[Any, Any]):
    """`Package.variants`. Older recipes look a variant up by name, and get it with its conditions."""

    def __init__(self, owner: type[Declared]) -> None:
        self.owner = owner

    def __contains__(self, key: object) -> bool:
        return self.owner.has_variant(key) if isinstance(key, str) else super().__contains__(key)

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, str):
            return super().__getitem__(key)
        found = self.owner.variant_definitions(key)
        if not found:
            raise KeyError(key)
        return found[-1][1], [when for when, _ in found]
