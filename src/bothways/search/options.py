"""A search's options, checked."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypedDict

from msgspec import Struct

from bothways import arguments, limits
from bothways.errors import InputError
from bothways.filters.tree import Filter
from bothways.filters.where import parse_where
from bothways.hit import Hit
from bothways.ranking.reranking import Rerank, Scorer
from bothways.ranking.rrf import RRF

Mode = Literal["hybrid", "keyword", "semantic"]
MODES = ("hybrid", "keyword", "semantic")
FUSIONS = ("adaptive", "zscore", "minmax", "rrf")
EVEN = (1.0, 1.0)


class SearchOptions(TypedDict, total=False):
    """The options of `Index.search`, for the calls that pass them on."""

    mode: Mode
    vector: Any
    where: Mapping[str, Any] | None
    fusion: str | RRF
    weights: Sequence[float]
    depth: int
    offset: int
    rerank: bool | str | Scorer | Rerank
    min_relevance: float | None
    diversity: float
    boost: Callable[[Hit], float] | None
    passages: bool
    context: int
    fuzzy: bool
    exact: bool


class Options(Struct, gc=False):
    """Made with what the caller gave, which `__post_init__` checks and puts in one form."""

    k: int = 10
    mode: str = "hybrid"
    vector: Any = None
    where: Any = None
    fusion: Any = "adaptive"
    weights: Any = EVEN
    depth: int = 100
    offset: int = 0
    rerank: Any = False
    min_relevance: float | None = None
    diversity: float | None = 0.0
    boost: Callable[[Hit], float] | None = None
    passages: bool = False
    context: int = 0
    fuzzy: bool = True
    exact: bool = False
    filter: Filter | None = None

    @classmethod
    def of(cls, k: int, options: Mapping[str, Any]) -> "Options":
        if unknown := sorted(options.keys() - SearchOptions.__annotations__.keys()):
            raise InputError(f"Unknown option {unknown[0]!r}. There are: {', '.join(SearchOptions.__annotations__)}")
        return cls(k, **options)

    def __post_init__(self) -> None:
        self.k = arguments.whole_number("k", self.k, 0, limits.HITS)
        self.depth = arguments.whole_number("depth", self.depth, 1, limits.HITS)
        self.offset = arguments.whole_number("offset", self.offset, 0, limits.OFFSET)
        self.context = arguments.whole_number("context", self.context, 0, limits.CONTEXT_PASSAGES)
        if self.mode not in MODES:
            raise InputError(f"mode must be one of {', '.join(MODES)}, not {self.mode!r:.80}")
        if self.fusion not in FUSIONS and not isinstance(self.fusion, RRF):
            raise InputError(f"fusion must be one of {', '.join(FUSIONS)} or RRF(k=...), not {self.fusion!r:.80}")
        if self.where is not None:
            self.filter = parse_where(self.where)
        if self.weights is not EVEN:
            self.weights = _weights(self.weights)
        if self.rerank and not isinstance(self.rerank, Rerank):
            self.rerank = Rerank() if self.rerank is True else Rerank(self.rerank)
        if self.min_relevance is not None:
            self.min_relevance = arguments.number("min_relevance", self.min_relevance, 0, 1)
        if self.diversity:
            self.diversity = arguments.number("diversity", self.diversity, 0, 1)
        if self.boost is not None and not callable(self.boost):
            raise InputError(f"boost must be a function from a hit to a factor, not {self.boost!r:.80}")


def _weights(weights: Any) -> tuple[float, float]:
    if isinstance(weights, str | Mapping | set) or not hasattr(weights, "__len__") or len(weights) != 2:
        raise InputError(f"weights must be two numbers, (keyword, semantic), not {weights!r:.80}")
    keyword, semantic = (arguments.number("Each of weights", weight, 0) for weight in weights)
    if not keyword and not semantic:
        raise InputError("weights cannot both be 0")
    return keyword, semantic


def checked_query(text: object) -> str:
    if not isinstance(text, str):
        raise InputError(f"A query must be a string, not {type(text).__name__}")
    if len(text) > limits.QUERY_CHARACTERS:
        raise InputError(f"The query has {len(text):,} characters; the limit is {limits.QUERY_CHARACTERS:,}")
    return text if text.isascii() else text.encode(errors="replace").decode()
