"""Gathers the directives of a class body, and hands them to the class.

Directives are kept as text. Rust parses and merges them when it builds the index.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from spack.error import SpackError


class DirectiveError(SpackError):
    """A directive was used wrongly."""


class Directive(NamedTuple):
    """One call of a directive. It applies where all the specs in `when` hold."""

    kind: str
    file: str
    line: int
    when: tuple[str, ...]
    arguments: dict[str, Any]


#: Directives that wait for the class whose body is being run.
pending: list[Directive] = []
#: The conditions of the enclosing `with when(...)` blocks, outermost first.
conditions: list[str] = []
#: The keywords of the enclosing `with default_args(...)` blocks, outermost first.
default_arguments: list[dict[str, Any]] = []


def push_condition(condition: Any) -> None:
    """Enter a `with when(...)` block. As in Spack, `True` and `False` constrain nothing here."""
    conditions.append("" if condition is None or isinstance(condition, bool) else str(condition))


def pop_condition() -> None:
    conditions.pop()


@contextmanager
def fresh_state() -> Iterator[None]:
    """Run one module, keeping its directives apart from those of the module that imports it."""
    stacks: tuple[list[Any], ...] = (pending, conditions, default_arguments)
    saved = [stack[:] for stack in stacks]
    for stack in stacks:
        stack.clear()
    try:
        yield
    finally:
        for stack, content in zip(stacks, saved):
            stack[:] = content


def claim_directives(bases: tuple[type, ...]) -> list[Directive]:
    """The directives of a new class: those of its bases, last base first, and then its own."""
    inherited = {
        id(directive): directive
        for base in reversed(bases)
        for directive in getattr(base, "_directives", ())
    }
    claimed = [*inherited.values(), *pending]
    pending.clear()
    return claimed
