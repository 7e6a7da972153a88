"""The JSON that goes in and out. These types check requests, and the OpenAPI document is made from them."""

import dataclasses
from operator import attrgetter
from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct, UnsetType, defstruct

import bothways
from bothways.limits import CONTEXT_PASSAGES, ID_CHARACTERS, QUERY_CHARACTERS, VECTOR_WIDTH
from bothways.server import limits

Text = Annotated[str, Meta(max_length=QUERY_CHARACTERS)]
Name = Annotated[str, Meta(min_length=1, max_length=ID_CHARACTERS)]
Count = Annotated[int, Meta(ge=0, le=limits.HITS)]
Position = Annotated[int, Meta(ge=0, le=1 << 53)]
Offset = Annotated[int, Meta(ge=0, le=limits.OFFSET, description="How many hits to skip.")]
Share = Annotated[float, Meta(ge=0, le=1)]
Weight = Annotated[float, Meta(ge=0, le=1e12)]
Vector = Annotated[list[float], Meta(min_length=1, max_length=VECTOR_WIDTH)]
Mode = Literal["hybrid", "keyword", "semantic"]
Where = Annotated[dict[str, Any], Meta(description="A metadata filter.", examples=[{"year": {"$gte": 2020}}])]
Characters = Annotated[Position, Meta(description="Return at most this much of a document's text.")]
Reranked = Annotated[bool, Meta(description="Use the server's reranker, if /api/info says that it has one.")]


class Request(Struct, forbid_unknown_fields=True, gc=False):
    pass


class Ranking(Request, kw_only=True):
    where: Where | None = None
    fusion: Literal["adaptive", "zscore", "minmax", "rrf"] = "adaptive"
    rrf_k: Annotated[Weight, Meta(description="The constant of the rrf fusion.")] = 60
    weights: Annotated[tuple[Weight, Weight], Meta(description="Keyword, then semantic.")] = (1.0, 1.0)
    depth: Annotated[int, Meta(ge=1, le=limits.HITS, description="How many documents each arm nominates.")] = 100
    rerank: Reranked = False
    min_relevance: Share | None = None
    diversity: Share = 0.0
    passages: Annotated[bool, Meta(description="Rank passages, not documents.")] = False
    fuzzy: bool = True
    exact: bool = False


class Listing(Ranking, kw_only=True):
    k: Count = 10
    offset: Offset = 0
    context: Annotated[int, Meta(ge=0, le=CONTEXT_PASSAGES, description="Neighbouring passages on each side.")] = 0
    highlights: Annotated[bool, Meta(description="Find the query's words in each hit, as code point offsets.")] = False


class Search(Listing):
    query: Text
    mode: Mode = "hybrid"
    vector: Vector | None = None


class SimpleSearch(Request):
    query: Text
    k: Count = 10
    offset: Offset = 0
    mode: Mode = "hybrid"
    rerank: Reranked = False
    highlights: bool = False


class SearchMany(Listing):
    queries: Annotated[list[Text], Meta(max_length=limits.BATCH_QUERIES)]
    mode: Mode = "hybrid"
    vectors: list[Vector] | None = None


class Similar(Listing):
    id: Name | int
    mode: Mode = "hybrid"


class Compare(Listing):
    query: Text
    vector: Vector | None = None


class Explain(Ranking):
    query: Text
    id: Name | int
    mode: Mode = "hybrid"
    vector: Vector | None = None


class Browse(Request):
    where: Where | None = None
    order_by: Annotated[Name, Meta(description='A field: "price", or "-price" for descending.')] | None = None
    limit: Count = 20
    offset: Position = 0
    characters: Characters | UnsetType = UNSET


class Facets(Request):
    field: Name
    query: Text | None = None
    where: Where | None = None
    limit: Count = 100


class Get(Request):
    id: Name
    start: Annotated[Position, Meta(description="Return the text from this character on.")] = 0
    characters: Characters | UnsetType = UNSET


class Add(Request):
    documents: Annotated[
        list[str | dict[str, Any]],
        Meta(
            description="Strings, or objects with text or title, and optionally id. Other keys become metadata.",
            examples=[[{"id": "m1", "title": "Migraine", "text": "A severe headache.", "year": 2024}]],
        ),
    ]
    vectors: list[Vector] | None = None


class Delete(Request, kw_only=True):
    ids: list[Name | int] | None = None
    where: Where | None = None


class Update(Delete):
    metadata: dict[str, Any]


class Nothing(Request):
    pass


_HIT_FIELDS = {field.name: field.type for field in dataclasses.fields(bothways.Hit) if field.repr}
_Spans: Any = list[tuple[int, int]] | UnsetType
hit_values = attrgetter(*_HIT_FIELDS)
Hit: Any = defstruct(
    "Hit", [*_HIT_FIELDS.items(), ("highlights", _Spans, UNSET), ("title_highlights", _Spans, UNSET)], gc=False
)


class Hits(Struct):
    hits: list[Hit]


class Results(Struct):
    results: list[list[Hit]]


class Columns(Struct):
    keyword: list[Hit]
    semantic: list[Hit]
    hybrid: list[Hit]


class Document(Struct):
    id: str
    title: str
    text: str
    length: Annotated[int, Meta(description="Of the whole text, in code points.")]
    metadata: dict[str, Any]


class Documents(Struct):
    documents: list[Document]
    total: int
    next_offset: int | None


class FacetValue(Struct):
    value: str | float | bool
    count: int


class FacetValues(Struct):
    values: list[FacetValue]
    total: Annotated[int, Meta(description="How many different values there are.")]


class Added(Struct):
    ids: list[str]


class Changed(Struct):
    count: int


class Info(Struct):
    version: str
    documents: int
    passages: int
    language: str | None
    width: Annotated[int, Meta(description="Of the vectors.")] | None
    encodes: Annotated[bool, Meta(description="Whether the server can turn a query into a vector.")]
    rerank: bool
    writable: bool


class Health(Struct):
    status: Literal["ready"]


class Problem(Struct):
    error: str
    field: Annotated[str, Meta(description="The field or header at fault, such as weights[0].")] | None
