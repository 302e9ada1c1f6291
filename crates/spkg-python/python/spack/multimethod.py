"""`when`: a condition on directives, or on one of several definitions of a method."""

from __future__ import annotations

import functools
import sys
import types
from collections.abc import Callable
from typing import Any

from spack import directives_meta
from spack.error import SpackError
from spkg_runtime.old_syntax import in_current_syntax

Method = Callable[..., Any]


class NoSuchMethodError(SpackError):
    """No definition of a method applies to the spec."""


class MultiMethod:
    """The definitions of one method in one class.

    A call takes the first whose conditions hold, then the unconditional one, then a base class's.
    """

    __name__: str

    def __init__(self, model: Method, default: Method | None) -> None:
        functools.update_wrapper(self, model, updated=())
        self.cases: list[tuple[list[Any], Method]] = []
        self.default = default
        self.owner: type | None = None

    def __set_name__(self, owner: type, _name: str) -> None:
        self.owner = owner

    def __get__(self, instance: object, _owner: type | None = None) -> Method:
        return self if instance is None else types.MethodType(self, instance)

    def __call__(self, instance: Any, *args: Any, **kwargs: Any) -> Any:
        method = self.select(instance)
        if method is None:
            raise NoSuchMethodError(
                f"no definition of `{self.__name__}` applies to {instance.spec.format()}"
            )
        return method(*args, **kwargs)

    def select(self, instance: Any) -> Method | None:
        """The bound method that a call on `instance` would run."""
        for conditions, method in self.cases:
            if all(holds(condition, instance.spec) for condition in conditions):
                return functools.partial(method, instance)
        if self.default is not None:
            return functools.partial(self.default, instance)
        if self.owner is None:
            return None
        return applicable(getattr(super(self.owner, instance), self.__name__, None))


def applicable(method: Any) -> Method | None:
    """A bound method as it is, or the definition of it that applies, or None."""
    function = getattr(method, "__func__", None)
    if isinstance(function, MultiMethod):
        return function.select(method.__self__)
    return method if callable(method) else None


def as_written(condition: Any, class_body: types.FrameType) -> Any:
    """A condition to keep for later, when the recipe that wrote it can no longer be told."""
    file = class_body.f_code.co_filename
    return in_current_syntax(condition, file) if isinstance(condition, str) else condition


def holds(condition: Any, spec: Any) -> bool:
    """Whether a `when=` argument is met. It is a spec, a bool, or None for always."""
    if condition is None or isinstance(condition, bool):
        return condition is not False
    return bool(spec.satisfies(condition))


class when:
    """`with when(spec):` conditions the directives inside; `@when(spec)` conditions a method."""

    def __init__(self, condition: Any) -> None:
        self.condition = condition

    def __enter__(self) -> None:
        directives_meta.push_condition(self.condition)

    def __exit__(self, *_exception: object) -> None:
        directives_meta.pop_condition()

    def __call__(self, method: Method) -> MultiMethod:
        class_body = sys._getframe(1)
        condition = as_written(self.condition, class_body)
        if isinstance(method, MultiMethod):  # Stacked decorators must all hold.
            method.cases[-1][0].append(condition)
            return method
        earlier = class_body.f_locals.get(method.__name__)
        group = earlier if isinstance(earlier, MultiMethod) else MultiMethod(method, earlier)
        group.cases.append(([condition], method))
        return group
