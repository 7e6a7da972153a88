"""Parse the Mongo-style `where` dictionary into a filter tree."""

import math
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np

from bothways import limits
from bothways.documents import plain_json
from bothways.errors import InputError
from bothways.filters import keys
from bothways.filters.tree import And, Filter, Not, Or, Within

OPERATORS = "$eq $ne $gt $gte $lt $lte $in $nin $exists $and $or $not"


def parse_where(where: Any) -> Filter | None:
    """None for no filter, which an empty dictionary means too."""
    if where is None or (isinstance(where, Mapping) and not where):
        return None
    return _Parser().clause(where, 1)


def equal_to(field: str, values: Iterable[Any]) -> Filter:
    operands = [_operand(field, value) for value in values]
    if field == "id":  # an integer is accepted as its decimal string wherever an id is
        operands += [str(value) for value in operands if type(value) is int]
    found = Within(field, tuple(_bounds(field, value) for value in operands))
    return Or((found, Not(_exists(field)))) if None in operands else found


class _Parser:
    def __init__(self) -> None:
        self._conditions = self._values = 0

    def _count(self, depth: int) -> None:
        self._conditions += 1
        if depth > limits.FILTER_NESTING:
            raise InputError(f"where is nested more than {limits.FILTER_NESTING} deep")
        if self._conditions > limits.FILTER_CONDITIONS:
            raise InputError(f"where has more than {limits.FILTER_CONDITIONS:,} conditions; use $in for many values")

    def clause(self, clause: Any, depth: int) -> Filter:
        if not isinstance(clause, Mapping) or not clause:
            raise InputError(f'where takes a dictionary of conditions, such as {{"team": "red"}}, not {clause!r:.80}')
        return _all_of([self._entry(name, condition, depth) for name, condition in clause.items()])

    def _entry(self, name: Any, condition: Any, depth: int) -> Filter:
        self._count(depth)
        if not isinstance(name, str):
            raise InputError(f"where: a field's name must be a string, not {name!r}")
        if name in ("$and", "$or"):
            if not isinstance(condition, list | tuple) or not condition:
                raise InputError(f"where: {name} takes a non-empty list of conditions")
            children = tuple(self.clause(child, depth + 1) for child in condition)
            return And(children) if name == "$and" else Or(children)
        if name == "$not":
            return Not(self.clause(condition, depth + 1))
        if name.startswith("$"):
            raise InputError(f"where: expected a field, $and, $or or $not, but found {name!r}")
        return self._field(name, condition, depth)

    def _field(self, field: str, condition: Any, depth: int) -> Filter:
        if not isinstance(condition, Mapping):
            return equal_to(field, [condition])
        if not condition:
            raise InputError(f"where: the condition on {field!r} is empty")
        return _all_of([self._operator(field, *item, depth) for item in condition.items()])

    def _operator(self, field: str, operator: Any, operand: Any, depth: int) -> Filter:
        if operator in ("$eq", "$ne", "$in", "$nin"):
            values = [operand] if operator in ("$eq", "$ne") else self._listed(field, operator, operand)
            found = equal_to(field, values)
            return Not(found) if operator in ("$ne", "$nin") else found
        if operator in ("$gt", "$gte", "$lt", "$lte"):
            is_open_ended = isinstance(operand, float) and math.isinf(operand)
            return _compared(field, operator, operand if is_open_ended else _operand(field, operand))
        if operator == "$exists":
            if not isinstance(operand, bool | np.bool_):
                raise InputError(f"where: $exists on {field!r} takes true or false, not {operand!r:.80}")
            return _exists(field) if operand else Not(_exists(field))
        if operator == "$not":
            self._count(depth + 1)
            return Not(self._field(field, operand, depth + 1))
        hint = "" if str(operator).startswith("$") else f'. For a nested field, write "{field}.{operator}"'
        raise InputError(f"where: unknown operator {operator!r} on {field!r}. There are {OPERATORS}{hint}")

    def _listed(self, field: str, operator: str, operand: Any) -> Collection[Any]:
        is_single = isinstance(operand, str | bytes | Mapping) or getattr(operand, "ndim", 1) == 0
        if is_single or not isinstance(operand, Collection):
            raise InputError(f"where: {operator} on {field!r} takes a list, not {operand!r:.80}")
        self._values += len(operand)
        if self._values > limits.FILTER_VALUES:
            raise InputError(f"where lists {self._values:,} values or more; the limit is {limits.FILTER_VALUES:,}")
        return operand


def _all_of(children: list[Filter]) -> Filter:
    return children[0] if len(children) == 1 else And(tuple(children))


def _operand(field: str, value: Any) -> Any:
    value = plain_json(value, f"where: the value for {field!r}")
    if isinstance(value, list | dict):
        raise InputError(
            f"where: {field!r} is compared with {value!r:.80}, which is not a single value. "
            "Use $in for any of several values, $and for all of them, and dots for nested fields"
        )
    return value


def _bounds(field: str, value: Any) -> tuple[bytes, bytes]:
    """The range of keys that equal `value`. A date without a time stands for its whole day."""
    start = keys.prefix(field)
    if isinstance(value, str) and (moment := keys.instant(value)) is not None:
        length = keys.DAY if len(value) == len("2024-01-31") else 1
        return start + keys.instant_key(moment), start + keys.instant_key(moment + length)
    key = start + keys.value_key(value)
    return key, key + b"\0"


def _compared(field: str, operator: str, value: Any) -> Filter:
    if value is None:
        raise InputError(f"where: {operator} on {field!r} needs a number, string or date, not None")
    low, high = _bounds(field, value)
    start = keys.prefix(field)
    kind = low[len(start)]
    first, past = start + bytes([kind]), start + bytes([kind + 1])
    sides = {"$gt": (high, past), "$gte": (low, past), "$lt": (first, low), "$lte": (first, high)}
    return Within(field, (sides[operator],))


def _exists(field: str) -> Filter:
    return Within(field, ((keys.prefix(field), keys.prefix(field) + keys.END),))
