"""Small additions to the language that recipes use."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Generic, TypeVar, Union

T = TypeVar("T")

cached_property = functools.cached_property


class classproperty(Generic[T]):
    """A read-only attribute that is computed from the class."""

    def __init__(self, callback: Callable[[Any], T]) -> None:
        self.callback = callback
        self.__doc__ = callback.__doc__

    def __get__(self, _instance: object, owner: type) -> T:
        return self.callback(owner)


#: The type of a class attribute that may be given outright or computed.
ClassProperty = Union[T, classproperty[T]]


def memoized(function: Callable[..., T]) -> Callable[..., T]:
    """Decorates a function to compute each result once."""
    return functools.cache(function)


def dedupe(sequence: Iterable[T], key: Callable[[T], Any] | None = None) -> Iterator[T]:
    """The first occurrence of each item, in order."""
    first: dict[Any, T] = {}
    for item in sequence:
        first.setdefault(key(item) if key else item, item)
    return iter(first.values())


def as_list(value: Any) -> list[Any]:
    """A list of the items of a collection, or of one name or path."""
    return [value] if isinstance(value, str) or hasattr(value, "__fspath__") else list(value)
