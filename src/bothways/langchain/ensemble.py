"""Weighted reciprocal rank fusion of any retrievers, in place of LangChain's ensemble."""

import asyncio
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

from langchain_core.callbacks import AsyncCallbackManagerForRetrieverRun, CallbackManagerForRetrieverRun
from langchain_core.documents import Document
from langchain_core.retrievers import RetrieverLike
from langchain_core.runnables import RunnableConfig, ensure_config, patch_config
from langchain_core.runnables.utils import ConfigurableFieldSpec, get_unique_config_specs
from pydantic import Field

from bothways import arguments, rrf
from bothways.errors import InputError
from bothways.langchain.retriever import Retriever


class EnsembleRetriever(Retriever):
    """All that the retrievers return, or the best `k` of it, by the sum of `weight / (c + rank)`.

    A document is known by its `metadata[id_key]` where it has one, else by its text. `Document.id` plays no part,
    since each store invents its own.
    """

    retrievers: list[RetrieverLike] = Field(min_length=1)
    weights: list[float] | None = None
    c: float = Field(default=60, ge=0)
    id_key: str | None = None
    k: int | None = None

    def __init__(
        self,
        retrievers: Iterable[RetrieverLike],
        weights: Iterable[float] | None = None,
        c: float = 60,
        id_key: str | None = None,
        **kwargs: Any,
    ) -> None:
        kwargs.update(retrievers=retrievers, weights=weights, c=c, id_key=id_key)
        super().__init__(**kwargs)
        self.weights = self.weights or [1 / len(self.retrievers)] * len(self.retrievers)
        if len(self.weights) != len(self.retrievers):
            raise InputError(f"There are {len(self.retrievers)} retrievers and {len(self.weights)} weights")
        if not sum(arguments.number("Each weight", weight, 0) for weight in self.weights):
            raise InputError("weights cannot all be 0")

    @property
    def config_specs(self) -> list[ConfigurableFieldSpec]:
        return get_unique_config_specs(spec for member in self.retrievers for spec in member.config_specs)

    # The base class keeps the config to itself, and configurable members need it.
    def invoke(self, input: str, config: RunnableConfig | None = None, **kwargs: Any) -> list[Document]:
        return super().invoke(input, config, for_members=ensure_config(config), **kwargs)

    async def ainvoke(self, input: str, config: RunnableConfig | None = None, **kwargs: Any) -> list[Document]:
        return await super().ainvoke(input, config, for_members=ensure_config(config), **kwargs)

    def weighted_reciprocal_rank(self, doc_lists: Iterable[Iterable[Document | str]]) -> list[Document]:
        """Fuse lists that are retrieved already, one for each weight."""
        rankings = [[Document(doc) if isinstance(doc, str) else doc for doc in docs] for docs in doc_lists]
        return [doc for doc, _ in rrf(rankings, self.c, self.weights, self._identity)]

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun, **kwargs: Any
    ) -> list[Document]:
        calls = self._calls(run_manager, kwargs)
        return self._best([member.invoke(query, **keywords) for member, keywords in calls], kwargs)

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: AsyncCallbackManagerForRetrieverRun, **kwargs: Any
    ) -> list[Document]:
        calls = self._calls(run_manager, kwargs)
        doc_lists = await asyncio.gather(*(member.ainvoke(query, **keywords) for member, keywords in calls))
        return self._best(doc_lists, kwargs)

    def _calls(self, run_manager: Any, kwargs: dict[str, Any]) -> Iterator[tuple[RetrieverLike, dict[str, Any]]]:
        shared = {"filter": kwargs["filter"]} if kwargs.get("filter") else {}
        for number, member in enumerate(self.retrievers, 1):
            callbacks = run_manager.get_child(f"retriever_{number}")
            yield member, {"config": patch_config(kwargs.get("for_members"), callbacks=callbacks), **shared}

    def _best(self, doc_lists: list[list[Document]], kwargs: dict[str, Any]) -> list[Document]:
        k = kwargs.get("k", self.k)
        fused = self.weighted_reciprocal_rank(doc_lists)
        return fused if k is None else fused[: arguments.whole_number("k", k, 0, 1 << 62)]

    def _identity(self, doc: Document) -> Hashable:
        name = doc.metadata.get(self.id_key or "id")
        if name is None:
            return "text", doc.page_content
        # Some stores give a number back as a float or a string.
        return "id", str(int(name) if isinstance(name, float) and name.is_integer() else name)
