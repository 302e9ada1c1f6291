"""The directives: the calls in a recipe's class body that say what the package is."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Callable, Optional, TypeVar, cast

from spack.directives_meta import (
    Directive,
    DirectiveError,
    conditions,
    default_arguments,
    given_places,
    pending,
)
from spack.variant import (
    RESERVED_NAMES,
    DisjointSetsOfValues,
    Variant,
    any_combination_of,
    auto_or_any_combination_of,
    conditional,
    disjoint_sets,
)
from spkg_runtime.inputs import IS_FUNCTION

__all__ = [
    "any_combination_of",
    "auto_or_any_combination_of",
    "build_system",
    "can_splice",
    "conditional",
    "conflicts",
    "default_args",
    "depends_on",
    "disjoint_sets",
    "extends",
    "license",
    "maintainers",
    "patch",
    "provides",
    "redistribute",
    "requires",
    "resource",
    "variant",
    "version",
]

#: None where `when=False` switched the directive off.
Declaration = Optional[Directive]
_Function = TypeVar("_Function", bound=Callable[..., Any])

_DEPENDENCY_TYPES = ("build", "link", "run", "test")


@contextmanager
def default_args(**keywords: Any) -> Iterator[None]:
    """Give the directives in the block these keywords, unless they have their own."""
    default_arguments.append({**(default_arguments[-1] if default_arguments else {}), **keywords})
    try:
        yield
    finally:
        default_arguments.pop()


def _takes_default_args(function: _Function) -> _Function:
    @functools.wraps(function)
    def with_defaults(*arguments: Any, **keywords: Any) -> Any:
        if default_arguments:
            keywords = {**default_arguments[-1], **keywords}
        return function(*arguments, **keywords)

    return cast(_Function, with_defaults)


def _place() -> tuple[str, int]:
    """The line of the class body that led to the running directive, through any functions."""
    if given_places:
        return given_places[-1]
    frame = sys._getframe(3)
    while (code := frame.f_code).co_flags & IS_FUNCTION and frame.f_back:
        frame = frame.f_back
    return code.co_filename, frame.f_lineno


def _declare(kind: str, when: Any, arguments: dict[str, Any]) -> Declaration:
    if when is False:
        return None
    if when is None or when is True:
        full_condition = tuple(conditions)
    else:
        full_condition = (*conditions, str(when))
    file, line = _place()
    # This is `Directive(...)` at a third of the cost.
    directive = tuple.__new__(Directive, (kind, file, line, full_condition, arguments))
    pending.append(directive)
    return directive


@_takes_default_args
def version(ver: Any, checksum: str | None = None, **source: Any) -> Declaration:
    """Declare a version. The keywords say where its sources are and how to verify them."""
    if any(conditions) or "when" in source:
        raise DirectiveError(f"version '{ver}' cannot be declared under a `when` condition")
    if None in source.values():
        source = {key: value for key, value in source.items() if value is not None}
    if checksum is not None:
        source["checksum"] = checksum
    return _declare("version", None, {"version": ver, "source": source})


@_takes_default_args
def depends_on(
    spec: Any, when: Any = None, type: Any = ("build", "link"), patches: Any = None
) -> Declaration:
    """Declare a dependency, and any patches that this package needs applied to it."""
    return _declare("depends_on", when, _dependency(spec, type, patches))


@_takes_default_args
def extends(
    spec: Any, when: Any = None, type: Any = ("build", "run"), patches: Any = None, **_: Any
) -> Declaration:
    """Declare that this package is an extension of another, on which it then depends."""
    return _declare("extends", when, _dependency(spec, type, patches))


def _dependency(spec: Any, types: Any, patches: Any) -> dict[str, Any]:
    if isinstance(types, str):
        types = _DEPENDENCY_TYPES if types == "all" else (types,)
    elif types is all:
        types = _DEPENDENCY_TYPES
    for name in types:
        if name not in _DEPENDENCY_TYPES:
            raise DirectiveError(f"'{name}' is no dependency type: use build, link, run or test")
    arguments: dict[str, Any] = {"spec": str(spec), "types": tuple(types)}
    if patches:
        listed = [patches] if isinstance(patches, (str, Directive)) else patches
        arguments["patches"] = [_patch_of_dependency(item) for item in listed if item]
    return arguments


def _patch_of_dependency(item: Any) -> Directive:
    """Take a patch out of the queue: it is for the dependency, not for the class itself."""
    if isinstance(item, str):
        return Directive("patch", *_place(), (), _patch(item))
    if not isinstance(item, Directive) or item.kind != "patch":
        raise DirectiveError(f"`patches` takes file names and patch() calls, not {item!r}")
    pending[:] = [directive for directive in pending if directive is not item]
    return item


@_takes_default_args
def patch(
    url_or_filename: str,
    level: int = 1,
    when: Any = None,
    working_dir: str = ".",
    reverse: bool = False,
    sha256: str | None = None,
    archive_sha256: str | None = None,
    **_: Any,
) -> Declaration:
    """Declare a patch: a file beside the recipe, or a URL with its checksum."""
    arguments = _patch(url_or_filename, level, working_dir, reverse, sha256, archive_sha256)
    return _declare("patch", when, arguments)


def _patch(
    source: str,
    level: int = 1,
    working_dir: str = ".",
    reverse: bool = False,
    sha256: str | None = None,
    archive_sha256: str | None = None,
) -> dict[str, Any]:
    if not isinstance(level, int) or level < 0:
        raise DirectiveError(f"the level of patch '{source}' must be a whole number, 0 or more")
    if "://" in source and not sha256:
        raise DirectiveError(f"the patch at {source} needs a sha256")
    return {
        "source": source,
        "level": int(level),
        "working_dir": working_dir,
        "reverse": bool(reverse),
        "sha256": sha256,
        "archive_sha256": archive_sha256,
    }


@_takes_default_args
def conflicts(conflict_spec: Any, when: Any = None, msg: Any = None) -> Declaration:
    """Declare that no build can satisfy both `conflict_spec` and `when`."""
    return _declare("conflicts", when, {"spec": str(conflict_spec), "message": _text(msg)})


@_takes_default_args
def requires(
    *requirement_specs: Any, policy: str = "one_of", when: Any = None, msg: Any = None
) -> Declaration:
    """Declare that one of the specs (`one_of`), or at least one (`any_of`), must hold."""
    if policy not in ("one_of", "any_of"):
        raise DirectiveError(f"'{policy}' is no policy of `requires`: use one_of or any_of")
    specs = [str(spec) for spec in requirement_specs]
    return _declare("requires", when, {"specs": specs, "policy": policy, "message": _text(msg)})


def _text(message: Any) -> str | None:
    return None if message is None else str(message)


@_takes_default_args
def provides(*specs: Any, when: Any = None) -> Declaration:
    """Declare the virtual packages that this one stands for. Those of one call go together."""
    return _declare("provides", when, {"specs": [str(spec) for spec in specs]})


@_takes_default_args
def can_splice(target: Any, *, when: Any, match_variants: Any = None) -> Declaration:
    """Declare that a build which satisfies `when` can replace one that satisfies `target`."""
    if isinstance(match_variants, str) and match_variants != "*":
        raise DirectiveError(f"`match_variants` takes '*' or a list, such as ['{match_variants}']")
    names = None if match_variants is None else list(match_variants)
    return _declare("can_splice", when, {"spec": str(target), "match_variants": names})


@_takes_default_args
def variant(
    name: str,
    default: Any = None,
    description: Any = "",
    values: Any = None,
    multi: bool | None = None,
    validator: Callable[..., Any] | None = None,
    when: Any = None,
    sticky: bool = False,
) -> Declaration:
    """Declare an option of the package."""
    if isinstance(values, DisjointSetsOfValues):
        if not (default is None and multi is None and validator is None):
            reason = "its `values` already settle `default`, `multi` and `validator`"
            raise DirectiveError(f"variant '{name}' has too many arguments: {reason}")
        default, multi = values.default, True
    elif values is None:
        values = (True, False) if _is_boolean(default) else "*"
    if isinstance(default, tuple):
        default = ",".join(default)
    if default is None or default == "":
        raise DirectiveError(f"variant '{name}' needs a default that is not empty")
    if name in RESERVED_NAMES:
        raise DirectiveError(f"'{name}' is a reserved word, and cannot name a variant")
    text = str(description).strip()
    definition = Variant(name, default, text, values, bool(multi), validator, bool(sticky))
    return _declare("variant", when, {"definition": definition})


def _is_boolean(default: Any) -> bool:
    return default in (True, False) or str(default).lower() in ("true", "false")


def build_system(*values: Any, default: Any = None) -> Declaration:
    """Declare the build systems that the package can be built with."""
    description = "The build system that builds the package"
    definition = Variant(
        "build_system", default or values[0], description, values, False, None, False
    )
    when = default_arguments[-1].get("when") if default_arguments else None
    return _declare("variant", when, {"definition": definition})


@_takes_default_args
def resource(
    *,
    name: str | None = None,
    destination: str = "",
    placement: Any = None,
    when: Any = None,
    **source: Any,
) -> Declaration:
    """Declare further sources, to be put at `destination` among the package's own."""
    if os.path.isabs(destination) or os.path.normpath(destination).split(os.sep)[0] == os.pardir:
        raise DirectiveError(f"the destination '{destination}' lies outside the sources")
    arguments = {"name": name, "destination": destination, "placement": placement, "source": source}
    return _declare("resource", when, arguments)


@_takes_default_args
def license(license_identifier: str, checked_by: Any = None, when: Any = None) -> Declaration:
    """Declare the package's licence, as an SPDX expression."""
    return _declare("license", when, {"identifier": str(license_identifier)})


@_takes_default_args
def redistribute(
    source: bool | None = None, binary: bool | None = None, when: Any = None
) -> Declaration:
    """Declare, with `False`, that sources or binaries may not be put in a public mirror."""
    if source is True or binary is True:
        raise DirectiveError("`redistribute` can only forbid: pass source=False or binary=False")
    return _declare("redistribute", when, {"source": source is None, "binary": binary is None})


def maintainers(*names: str) -> Declaration:
    """Declare who looks after the recipe, by GitHub user name."""
    return _declare("maintainers", None, {"names": names})
