"""What a pair must fulfil to reach a score. Blocking looks only for pairs that fulfil it."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Near:
    """The distance of a comparison, which is named by its position in the rule, is at most `limit`."""

    comparison: int
    limit: float


@dataclass(frozen=True, slots=True)
class Absent:
    """One side of a comparison has no values."""

    comparison: int


@dataclass(frozen=True, slots=True)
class AllOf:
    parts: tuple[Condition, ...]


@dataclass(frozen=True, slots=True)
class AnyOf:
    parts: tuple[Condition, ...]


@dataclass(frozen=True, slots=True)
class Anything:
    """No pair can be ruled out, because of these operators."""

    operator_ids: tuple[str, ...] = ()


type Condition = Near | Absent | AllOf | AnyOf | Anything

NOTHING = AnyOf(())


def all_of(conditions: Iterable[Condition]) -> Condition:
    parts = _flattened(conditions, AllOf)
    useful = tuple(part for part in parts if not isinstance(part, Anything))
    if not useful:
        return _blame(parts)
    if NOTHING in useful:
        return NOTHING
    return useful[0] if len(useful) == 1 else AllOf(useful)


def any_of(conditions: Iterable[Condition]) -> Condition:
    parts = _flattened(conditions, AnyOf)
    if any(isinstance(part, Anything) for part in parts):
        return _blame(parts)
    return parts[0] if len(parts) == 1 else AnyOf(parts)


def _flattened(conditions: Iterable[Condition], kind: type[AllOf | AnyOf]) -> tuple[Condition, ...]:
    parts = (part for each in conditions for part in (each.parts if isinstance(each, kind) else (each,)))
    return tuple(dict.fromkeys(parts))


def _blame(parts: Iterable[Condition]) -> Anything:
    ids = (each for part in parts if isinstance(part, Anything) for each in part.operator_ids)
    return Anything(tuple(dict.fromkeys(ids)))
