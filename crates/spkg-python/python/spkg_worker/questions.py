"""The jobs that answer what a solve needs to know and only recipe code can tell."""

from __future__ import annotations

import sys
from typing import Any

from spack import concrete
from spack.declared import directives_of
from spack.repo import get_pkg_class


class _RuleRecorder:
    """The `pkg` argument of `runtime_constraints`. `pkg(name)` picks whom the next rule is for."""

    def __init__(self) -> None:
        self.rules: list[dict[str, Any]] = []
        self.package = "*"

    def __call__(self, package: str) -> _RuleRecorder:
        self.package = package
        return self

    def depends_on(self, spec: str, *, when: str, type: str, description: str) -> None:
        self._record("depends_on", spec, when, types=[type], description=description)

    def requires(self, impose: str, *, when: str) -> None:
        self._record("requires", f"{self.package} {impose}", f"{self.package} {when}")

    def propagate(self, constraint: str, *, when: str) -> None:
        self._record("propagate", constraint, when)

    def _record(self, kind: str, spec: str, when: str, **more: Any) -> None:
        if (self.package == "*") == (kind == "requires"):
            raise ValueError(f"`{kind}` cannot follow pkg('{self.package}')")
        caller = sys._getframe(2)
        place = {"file": caller.f_code.co_filename, "line": caller.f_lineno}
        self.rules.append({"kind": kind, "spec": spec, "when": when, "at": place, **more})


def runtime_rules(dag_hash: str) -> list[dict[str, Any]]:
    compiler = concrete.load(dag_hash)
    recorder = _RuleRecorder()
    type(compiler.package).runtime_constraints(spec=compiler, pkg=recorder)
    return recorder.rules


def external_prefix(dag_hash: str) -> str | None:
    prefix = concrete.load(dag_hash).package.external_prefix
    return str(prefix) if prefix else None


def package_attribute(dag_hash: str, path: list[str]) -> str:
    """What `{package.a.b}` stands for in a format string."""
    value = concrete.load(dag_hash).package
    for name in path:
        value = getattr(value, name)
    return "" if value is None else str(value)


def check_variant(
    package: str, name: str, file: str, line: int, values: list[str], as_group: bool
) -> str | None:
    """Why the variant that is defined at that place refuses `values`, if it does."""
    recipe = get_pkg_class(package)
    calls = [call for call in directives_of(recipe, "variant") if call[1:3] == (file, line)]
    definitions = [call.arguments["definition"] for call in calls]
    definition = [candidate for candidate in definitions if candidate.name == name][-1]
    parsed = tuple({"True": True, "False": False}.get(value, value) for value in values)
    try:
        for value in parsed:
            if not definition.single_value_validator(value):
                rule = definition.allowed_values
                return f"'{value}' is not allowed" + (f" ({rule})" if rule else "")
        if as_group and definition.group_validator:
            definition.group_validator(recipe.name, name, parsed)
    except Exception as error:  # Raising is how most validators refuse.
        return str(error)
    return None
