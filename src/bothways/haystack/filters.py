"""Haystack's filters, as `where` if it can say them, else as a test of each document."""

import dataclasses
from collections.abc import Callable, Mapping
from datetime import date
from typing import Any, NamedTuple

from haystack import Document
from haystack.errors import FilterError
from haystack.utils.filters import document_matches_filter

from bothways import limits
from bothways.adapters.searching import all_of
from bothways.adapters.shelf import Entry
from bothways.filters.keys import instant
from bothways.haystack.documents import document_of

Filters = dict[str, Any] | None

ORDERINGS = {">": "$gt", ">=": "$gte", "<": "$lt", "<=": "$lte"}
COMPARISONS = {"==": "$eq", "!=": "$ne", "in": "$in", "not in": "$nin", **ORDERINGS}
LOGICAL = ("AND", "OR", "NOT")
DOCUMENT_FIELDS = {field.name for field in dataclasses.fields(Document)}


class Selection(NamedTuple):
    """Documents must pass both."""

    where: Mapping[str, Any] | None
    accept: Callable[[Entry], bool] | None


def selection_of(filters: Filters) -> Selection:
    if not filters:
        return Selection(None, None)
    if where := _where(filters, 0):
        return Selection(where, None)
    narrowing = [_where(part, 1) for part in filters["conditions"]] if filters["operator"] == "AND" else []
    return Selection(all_of(*narrowing), lambda entry: document_matches_filter(filters, document_of(entry)))


def _where(condition: Any, depth: int) -> dict[str, Any] | None:
    """Checks the whole condition. None where `where` has no words for it."""
    if depth > limits.FILTER_NESTING:
        raise FilterError(f"The filter is nested more than {limits.FILTER_NESTING} deep")
    is_comparison = isinstance(condition, Mapping) and "field" in condition
    for key in ("operator", "value" if is_comparison else "conditions"):
        if not isinstance(condition, Mapping) or key not in condition:
            raise FilterError(f"The filter {condition!r:.200} has no {key!r}")
    operator, known = condition["operator"], COMPARISONS if is_comparison else LOGICAL
    if operator not in known:
        raise FilterError(f"Unknown filter operator {operator!r}. Here it can be: {', '.join(known)}")
    if is_comparison:
        return _comparison(condition["field"], operator, condition["value"])
    parts = [_where(part, depth + 1) for part in condition["conditions"]]
    if not parts or None in parts:
        return None
    return {"$or": parts} if operator == "OR" else {"$and": parts} if operator == "AND" else {"$not": {"$and": parts}}


def _comparison(field: str, operator: str, value: Any) -> dict[str, Any] | None:
    is_membership = operator in ("in", "not in")
    if is_membership and not isinstance(value, list):
        raise FilterError(f"{operator!r} on {field!r} takes a list, not {type(value).__name__}")
    if operator in ORDERINGS and isinstance(value, list):
        raise FilterError(f"{operator!r} on {field!r} takes a number or a date, not a list")
    if operator in ORDERINGS and (value is None or (isinstance(value, str) and instant(value) is None)):
        return None
    name = field.removeprefix("meta.")
    # To `where`, "id" means the metadata's id if there is one, and else the document's.
    if field.partition(".")[0] in DOCUMENT_FIELDS - {"meta"} or field == "meta" or name == "id":
        return None
    operands = value if is_membership else [value]
    if not all(isinstance(operand, str | int | float | date | None) for operand in operands):
        return None
    moments = list(map(_midnight, operands))
    return {name: {COMPARISONS[operator]: moments if is_membership else moments[0]}}


def _midnight(value: Any) -> Any:
    """To Haystack a date without a time is its first moment, and to `where` its whole day."""
    is_day = isinstance(value, str) and len(value) == len("2024-01-31") and instant(value) is not None
    return f"{value}T00:00" if is_day else value
