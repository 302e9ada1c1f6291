"""Changes to environment variables, recorded in order and carried out by spkg."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable, Iterator, Mapping, MutableMapping
from typing import Any, NamedTuple

from spack.util import sourcing
from spkg_runtime.channel import ask

_SYSTEM_PREFIXES = ("/", "/usr", "/usr/local")
SYSTEM_DIRS = frozenset(
    os.path.normpath(os.path.join(prefix, folder))
    for prefix in _SYSTEM_PREFIXES
    for folder in ("", "bin", "bin64", "include", "lib", "lib64")
)


def is_system_path(path: str) -> bool:
    """Whether this is a folder such as `/usr/lib`, which tools search unasked."""
    return bool(path) and os.path.normpath(path) in SYSTEM_DIRS


def filter_system_paths(paths: Iterable[str]) -> list[str]:
    """The paths that are not the system's."""
    return [path for path in paths if not is_system_path(path)]


def _assign(variables: MutableMapping[str, str], values: Mapping[str, str | None]) -> None:
    for name, value in values.items():
        if value is None:
            variables.pop(name, None)
        else:
            variables[name] = value


@contextlib.contextmanager
def set_env(**values: str | None) -> Iterator[None]:
    """Sets variables, or unsets those given None, until the block ends."""
    before = {name: os.environ.get(name) for name in values}
    _assign(os.environ, values)
    try:
        yield
    finally:
        _assign(os.environ, before)


@contextlib.contextmanager
def restored_environment() -> Iterator[None]:
    """Undoes whatever the block does to the environment."""
    before = dict(os.environ)
    try:
        yield
    finally:
        _assign(os.environ, {name: before.get(name) for name in {*os.environ, *before}})


class Change(NamedTuple):
    """Mirrors `Change` in spkg-shell."""

    op: str
    name: str
    value: str
    separator: str


class EnvironmentModifications:
    """The `env` argument of a recipe's `setup_*_environment` methods."""

    def __init__(self, other: EnvironmentModifications | None = None) -> None:
        self.env_modifications: list[Change] = list(other or ())

    def __iter__(self) -> Iterator[Change]:
        return iter(self.env_modifications)

    def __len__(self) -> int:
        return len(self.env_modifications)

    def _add(self, op: str, name: str, value: object = "", separator: str = ":") -> None:
        self.env_modifications.append(Change(op, name, str(value), separator))

    def set(self, name: str, value: object, *, force: bool = False, raw: bool = False) -> None:
        self._add("set", name, value)

    def unset(self, name: str) -> None:
        self._add("unset", name)

    def append_flags(self, name: str, value: object, sep: str = " ") -> None:
        self._add("append_flags", name, value, sep)

    def remove_flags(self, name: str, value: object, sep: str = " ") -> None:
        self._add("remove_flags", name, value, sep)

    def set_path(self, name: str, elements: Iterable[object], separator: str = ":") -> None:
        self._add("set", name, separator.join(map(str, elements)), separator)

    def append_path(self, name: str, path: object, separator: str = ":") -> None:
        self._add("append_path", name, path, separator)

    def prepend_path(self, name: str, path: object, separator: str = ":") -> None:
        self._add("prepend_path", name, path, separator)

    def remove_path(self, name: str, path: object, separator: str = ":") -> None:
        self._add("remove_path", name, path, separator)

    def remove_first_path(self, name: str, path: object, separator: str = ":") -> None:
        self._add("remove_first_path", name, path, separator)

    def remove_last_path(self, name: str, path: object, separator: str = ":") -> None:
        self._add("remove_last_path", name, path, separator)

    def deprioritize_system_paths(self, name: str, separator: str = ":") -> None:
        self._add("deprioritize_system_paths", name, separator=separator)

    def prune_duplicate_paths(self, name: str, separator: str = ":") -> None:
        self._add("prune_duplicate_paths", name, separator=separator)

    def extend(self, other: Iterable[Change]) -> None:
        self.env_modifications.extend(other)

    def clear(self) -> None:
        self.env_modifications.clear()

    def drop(self, *names: str) -> bool:
        """Forgets the changes to these variables, and tells whether there were any."""
        count = len(self)
        self.env_modifications = [change for change in self if change.name not in names]
        return len(self) < count

    def group_by_name(self) -> dict[str, list[Change]]:
        groups: dict[str, list[Change]] = {}
        for change in self:
            groups.setdefault(change.name, []).append(change)
        return groups

    def is_unset(self, variable_name: str) -> bool:
        """Whether the last change to the variable removes it."""
        changes = self.group_by_name().get(variable_name)
        return changes is not None and changes[-1].op == "unset"

    def to_json(self) -> list[dict[str, str]]:
        return [change._asdict() for change in self]

    def reversed(self) -> EnvironmentModifications:
        """The changes that undo these, as far as that is possible."""
        undo = EnvironmentModifications()
        undo.extend(Change(**change) for change in ask("reverse_changes", changes=self.to_json()))
        return undo

    def apply_modifications(self, env: MutableMapping[str, str] | None = None) -> None:
        """Makes the changes in `env`, or in this process."""
        variables = os.environ if env is None else env
        if names := self.group_by_name():
            before = {name: variables[name] for name in names if name in variables}
            after = ask("apply_changes", changes=self.to_json(), variables=before)
            _assign(variables, {name: after.get(name) for name in names})

    def shell_modifications(
        self, shell: str = "sh", explicit: bool = False, env: Mapping[str, str] | None = None
    ) -> str:
        """The changes as commands. With `explicit`, even for values that are already right."""
        before = dict(os.environ if env is None else env)
        after = dict(before)
        self.apply_modifications(after)
        names = [
            n for n in sorted(self.group_by_name()) if explicit or before.get(n) != after.get(n)
        ]
        return str(ask("shell_script", shell=shell, variables={n: after.get(n) for n in names}))

    @staticmethod
    def from_configuration(section: Mapping[str, Any]) -> EnvironmentModifications:
        """Reads an `environment:` section of the configuration."""
        changes = EnvironmentModifications()
        for op, entries in section.items():
            for name in entries:
                changes._add(op, name, "" if op == "unset" else entries[name])
        return changes

    @staticmethod
    def from_sourcing_file(filename: str, *arguments: str, **options: Any) -> Any:
        """The changes that a shell script makes when it is sourced."""
        return _recorded(sourcing.changes_made_by(filename, *arguments, **options))

    @staticmethod
    def from_environment_diff(
        before: Mapping[str, str], after: Mapping[str, str], clean: bool = False
    ) -> Any:
        """Changes that turn one environment into another, extending lists where they can."""
        return _recorded(sourcing.difference(before, after, clean))


def _recorded(steps: Iterable[sourcing.Step]) -> EnvironmentModifications:
    changes = EnvironmentModifications()
    changes.extend(Change(*step, separator=":") for step in steps)
    return changes
