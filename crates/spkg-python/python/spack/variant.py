"""The definition of a variant, and the helpers that spell its values."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, Callable

from spack.error import SpecError

RESERVED_NAMES = frozenset(
    "arch architecture branch commit dev_path namespace operating_system os patches platform "
    "ref tag target".split()
)


class InvalidVariantValueError(SpecError):
    """A variant was given a value that it cannot take."""


class ConditionalValue:
    """A value that is allowed only where `when` holds. It compares as the bare value does."""

    def __init__(self, value: Any, when: str | bool) -> None:
        self.value = value
        self.when = when

    def __eq__(self, other: object) -> bool:
        return bool(self.value == _bare(other))

    def __lt__(self, other: object) -> bool:
        return bool(self.value < _bare(other))

    def __gt__(self, other: object) -> bool:
        return bool(self.value > _bare(other))

    def __hash__(self) -> int:
        return hash(self.value)

    def __str__(self) -> str:
        return str(self.value)


class ConditionalVariantValues(list[ConditionalValue]):
    """What `conditional` returns: values that are spliced into the list around them."""


def _bare(value: Any) -> Any:
    return value.value if isinstance(value, ConditionalValue) else value


def _spliced(values: Iterable[Any]) -> tuple[Any, ...]:
    # Values are ranked by position, which in a set would differ from run to run.
    ordered = sorted(values, key=str) if isinstance(values, (set, frozenset)) else values
    groups = (item if isinstance(item, ConditionalVariantValues) else (item,) for item in ordered)
    return tuple(value for group in groups for value in group)


def conditional(*values: Any, when: Any = None) -> ConditionalVariantValues:
    """Variant values that may be chosen only where `when` holds."""
    condition = when if isinstance(when, bool) else str(when or "")
    return ConditionalVariantValues(ConditionalValue(value, condition) for value in values)


class DisjointSetsOfValues:
    """The values of a multi-valued variant, in sets of which only one may be drawn from."""

    multi = True

    def __init__(self, *sets: Iterable[Any]) -> None:
        self.sets = [_spliced(values) for values in sets]
        self.default: Any = None
        self.error_fmt = "the values must all come from one set"
        self._non_features: set[Any] = set()
        if any("none" in values and len(values) > 1 for values in self.sets):
            raise SpecError("the value 'none' means that nothing is chosen, so it must stand alone")
        owners: dict[Any, int] = {}
        for position, values in enumerate(self.sets):
            for value in values:
                if owners.setdefault(value, position) != position:
                    raise SpecError(f"the value '{value}' is in more than one of the disjoint sets")

    @property
    def feature_values(self) -> tuple[Any, ...]:
        """The values that stand for a feature, as `with_or_without` wants them."""
        return tuple(value for value in self if value not in self._non_features)

    def with_default(self, default: Any) -> DisjointSetsOfValues:
        self.default = default
        return self

    def with_error(self, error_fmt: str) -> DisjointSetsOfValues:
        self.error_fmt = error_fmt
        return self

    def with_non_feature_values(self, *values: Any) -> DisjointSetsOfValues:
        self._non_features.update(values)
        return self

    def allow_empty_set(self) -> DisjointSetsOfValues:
        return self if "none" in self else self._with_sets([("none",), *self.sets])

    def prohibit_empty_set(self) -> DisjointSetsOfValues:
        if "none" not in self:
            return self
        return self._with_sets([values for values in self.sets if "none" not in values])

    def _with_sets(self, sets: list[tuple[Any, ...]]) -> DisjointSetsOfValues:
        changed = DisjointSetsOfValues(*sets).with_error(self.error_fmt)
        return changed.with_non_feature_values(*(self._non_features - {"none"}))

    def __iter__(self) -> Iterator[Any]:
        return (value for values in self.sets for value in values)

    def __getitem__(self, position: Any) -> Any:
        return tuple(self)[position]

    def __len__(self) -> int:
        return sum(map(len, self.sets))


def _alone_or_any_of(alone: str, values: tuple[Any, ...]) -> DisjointSetsOfValues:
    sets = DisjointSetsOfValues((alone,), values).with_default(alone)
    return sets.with_non_feature_values(alone).with_error(f"'{alone}' excludes all other values")


def any_combination_of(*values: Any) -> DisjointSetsOfValues:
    """Any of `values` together, or `none`, which is the default."""
    return _alone_or_any_of("none", values)


def auto_or_any_combination_of(*values: Any) -> DisjointSetsOfValues:
    """Any of `values` together, or `auto`, which is the default."""
    return _alone_or_any_of("auto", values)


def disjoint_sets(*sets: Iterable[Any]) -> DisjointSetsOfValues:
    """Any values of one of `sets` together, or `none`, which is the default."""
    return DisjointSetsOfValues(*sets).allow_empty_set().with_default("none")


class Variant:
    """What a `variant` directive declared. `values` is None where no list says what is allowed."""

    def __init__(
        self,
        name: str,
        default: Any,
        description: str,
        values: Any,
        multi: bool,
        validator: Callable[..., Any] | None,
        sticky: bool,
    ) -> None:
        self.name = name
        self.default = default
        self.description = description
        self.multi = multi
        self.group_validator = validator
        self.sticky = sticky
        self.values: Any = None
        self.value_check: Callable[[Any], Any] | None = None
        if callable(values):
            self.value_check = values
        elif isinstance(values, DisjointSetsOfValues):
            self.values = values
        elif values != "*":
            self.values = _spliced(values)

    def single_value_validator(self, value: Any) -> bool:
        if self.values is not None:
            return value in self.values
        if self.value_check is None:
            return True
        if not isinstance(self.value_check, type):
            return self.value_check(value) is not False
        try:
            self.value_check(value)
        except ValueError:
            return False
        return True

    @property
    def allowed_values(self) -> str:
        if self.values is not None:
            return ", ".join(map(str, self.values))
        if isinstance(self.value_check, type):
            return self.value_check.__name__
        return " ".join((self.value_check and self.value_check.__doc__ or "").split())
