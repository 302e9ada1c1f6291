"""Joins a default builder to a recipe that keeps its build code in the package class.

Two classes are derived. The builder's looks up each shared name on the package. The package's gets
a last base class that supplies the builder's own definition, so a recipe can leave a name out, or
call `super()` and helpers such as `self.define`.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

_HOOKS = ("setup_build_environment", "setup_dependent_build_environment")


class _Lookup:
    """An attribute that is computed on each access, unless the instance has set its own."""

    def __init__(self, compute: Callable[[Any, str], Any], name: str) -> None:
        self.compute = compute
        self.name = name

    def __get__(self, instance: object, _owner: type | None = None) -> Any:
        return self if instance is None else self.compute(instance, self.name)


def _shared_names(base: Any) -> list[str]:
    names = list(_HOOKS)
    for kind in ("methods", "long_methods", "attributes"):
        names += getattr(base, f"package_{kind}", getattr(base, f"legacy_{kind}", ()))
    return names


def bridge(base: Any, pkg: Any) -> Any:
    """An instance of the builder class `base` that defers to `pkg`."""
    phases = tuple(getattr(pkg, "phases", base.phases))
    shared = _shared_names(base)

    def from_builder(_facade: object, name: str) -> Any:
        value = getattr(super(type(builder), builder), name)
        return functools.partial(value, pkg) if name in base.phases else value

    def from_package(_builder: object, name: str) -> Any:
        if name in phases or name in base.phases:
            return lambda _pkg, spec, prefix: getattr(facade, name)(spec, prefix)
        return getattr(facade, name)

    defaults = {name: _Lookup(from_builder, name) for name in (*shared, *base.phases)}
    fallback = type("BuilderDefaults", (), {**defaults, "__getattr__": _explained(from_builder)})
    facade: Any = object.__new__(_derive(type(pkg), fallback))
    facade.__dict__ = pkg.__dict__

    members: dict[str, Any] = {
        name: _Lookup(from_package, name) for name in (*shared, *base.phases, *phases)
    }
    members.update(phases=phases, _callback_owners=lambda self: [facade, self])
    builder_class = type(base.__name__, (base,), members)
    builder: Any = object.__new__(builder_class)
    builder.__init__(pkg)
    return builder


def _derive(package_class: type, fallback: type) -> type:
    members = {"__module__": package_class.__module__, "__doc__": package_class.__doc__}
    derived: type = type(package_class)(package_class.__name__, (package_class, fallback), members)
    return derived


def _explained(lookup: Callable[[Any, str], Any]) -> Callable[[Any, str], Any]:
    """Makes a failed lookup report the package's own error, not one about the builder."""

    def getattr_or_explain(facade: Any, name: str) -> Any:
        try:
            return lookup(facade, name)
        except AttributeError:
            return object.__getattribute__(facade, name)

    return getattr_or_explain
