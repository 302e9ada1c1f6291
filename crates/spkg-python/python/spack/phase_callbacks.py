"""Functions that a class asks to have run before or after a phase of the build."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any, NamedTuple, TypeVar

from spack.multimethod import as_written

F = TypeVar("F", bound=Callable[..., Any])

_OWN_CALLBACKS = "_own_phase_callbacks"


class Callback(NamedTuple):
    """Run `function` at `moment` (`before` or `after`) of `phase` if the spec meets `when`."""

    moment: str
    phase: str
    when: Any
    function: Callable[[Any], Any]


def _register(moment: str, phase: str, when: Any) -> Callable[[F], F]:
    def decorator(function: F) -> F:
        body = _class_body()
        callback = Callback(moment, phase, as_written(when, body), function)
        body.f_locals.setdefault(_OWN_CALLBACKS, []).append(callback)
        return function

    return decorator


def _class_body() -> FrameType:
    """The frame of the class being defined, however many helper functions lie between."""
    frame: FrameType | None = sys._getframe(2)
    while frame is not None:
        if "__qualname__" in frame.f_code.co_names and "__module__" in frame.f_locals:
            return frame
        frame = frame.f_back
    raise TypeError("`run_before` and `run_after` belong in the body of a class")


def run_before(phase: str, when: Any = None) -> Callable[[F], F]:
    """Decorates a method to run before `phase`."""
    return _register("before", phase, when)


def run_after(phase: str, when: Any = None) -> Callable[[F], F]:
    """Decorates a method to run after `phase`."""
    return _register("after", phase, when)


def callbacks_of(cls: type) -> list[Callback]:
    """A class's own callbacks, then those of each base class in turn."""
    inherited = (callback for base in cls.__bases__ for callback in callbacks_of(base))
    return [*vars(cls).get(_OWN_CALLBACKS, ()), *dict.fromkeys(inherited)]


def on_package_attributes(**expected: object) -> Callable[[F], Callable[..., None]]:
    """Decorates a method to do nothing unless these attributes have these values."""

    def decorator(method: F) -> Callable[..., None]:
        @functools.wraps(method)
        def guarded(self: object, *args: Any, **kwargs: Any) -> None:
            if all(getattr(self, key, NotImplemented) == value for key, value in expected.items()):
                method(self, *args, **kwargs)

        return guarded

    return decorator
