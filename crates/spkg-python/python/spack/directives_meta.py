"""Gathers the directives of a class body, and hands them to the class.

Directives are kept as text. Rust parses and merges them when it builds the index.
"""

from __future__ import annotations

from itertools import chain
from typing import Any, NamedTuple

from spack.error import SpackError

NAMES = frozenset(
    "build_system can_splice conflicts depends_on extends license maintainers patch provides "
    "redistribute requires resource variant version".split()
)


class DirectiveError(SpackError):
    """A directive was used wrongly."""


class Directive(NamedTuple):
    """One call of a directive. It applies where all the specs in `when` hold."""

    kind: str
    file: str
    line: int
    when: tuple[str, ...]
    arguments: dict[str, Any]

    # Two calls are two directives, however alike they are.
    __eq__, __ne__, __hash__ = object.__eq__, object.__ne__, object.__hash__  # type: ignore[misc]


#: Directives that wait for the class whose body is being run.
pending: list[Directive] = []
#: The conditions of the enclosing `with when(...)` blocks, outermost first.
conditions: list[str] = []
#: The keywords of the enclosing `with default_args(...)` blocks, outermost first.
default_arguments: list[dict[str, Any]] = []
#: The file and line of the running directive, where its caller knows them and no frame does.
given_places: list[tuple[str, int]] = []

_STACKS: tuple[list[Any], ...] = (pending, conditions, default_arguments, given_places)


def push_condition(condition: Any) -> None:
    """Enter a `with when(...)` block. As in Spack, `True` and `False` constrain nothing here."""
    conditions.append("" if condition is None or isinstance(condition, bool) else str(condition))


def pop_condition() -> None:
    conditions.pop()


class fresh_state:
    """Run one module, keeping its directives apart from those of the module that imports it."""

    def __enter__(self) -> None:
        self.saved = list(map(list, _STACKS))
        for stack in _STACKS:
            stack.clear()

    def __exit__(self, *_exception: object) -> None:
        for stack, content in zip(_STACKS, self.saved):
            stack[:] = content


def inherited_directives(bases: tuple[type, ...]) -> list[Directive]:
    """The directives of the bases, last base first. One that several have comes once."""
    of_each = [getattr(base, "_directives", ()) for base in reversed(bases)]
    return list(of_each[0] if len(of_each) == 1 else dict.fromkeys(chain(*of_each)))


def claim_directives(bases: tuple[type, ...]) -> list[Directive]:
    """The directives of a new class: those of its bases, and then its own."""
    claimed = inherited_directives(bases) + pending
    pending.clear()
    return claimed
