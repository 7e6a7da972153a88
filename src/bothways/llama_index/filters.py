"""LlamaIndex's metadata filters, as `where` if it can say them, else as a test of each hit."""

from collections.abc import Mapping
from typing import Any

from llama_index.core.vector_stores.types import FilterCondition, FilterOperator, MetadataFilter, MetadataFilters
from llama_index.core.vector_stores.utils import build_metadata_filter_fn

OWN = ("id", "title")  # to `where`, these also mean a document's own id and title
OPERATORS = {
    FilterOperator.EQ: "$eq",
    FilterOperator.NE: "$ne",
    FilterOperator.GT: "$gt",
    FilterOperator.GTE: "$gte",
    FilterOperator.LT: "$lt",
    FilterOperator.LTE: "$lte",
    FilterOperator.IN: "$in",
    FilterOperator.NIN: "$nin",
    FilterOperator.ANY: "$in",
}


def where_of(filters: MetadataFilters | MetadataFilter) -> dict[str, Any] | None:
    """None where `where` has no words for it."""
    if isinstance(filters, MetadataFilter):
        operator = OPERATORS.get(filters.operator)
        fits = filters.value is not None and isinstance(filters.value, list) == (operator in ("$in", "$nin"))
        return {filters.key: {operator: filters.value}} if operator and fits and filters.key not in OWN else None
    parts = [where_of(part) for part in filters.filters]
    if not parts or None in parts:
        return None
    if filters.condition == FilterCondition.NOT:
        return {"$not": {"$or": parts}}
    return {"$or" if filters.condition == FilterCondition.OR else "$and": parts}


def matches(filters: MetadataFilters | MetadataFilter, metadata: Mapping[str, Any]) -> bool:
    """LlamaIndex's own test, which does not take nested filters."""
    if isinstance(filters, MetadataFilter):
        return build_metadata_filter_fn(lambda _: metadata, MetadataFilters(filters=[filters]))("")
    results = (matches(part, metadata) for part in filters.filters)
    if filters.condition == FilterCondition.NOT:
        return not any(results)
    return any(results) if filters.condition == FilterCondition.OR and filters.filters else all(results)
