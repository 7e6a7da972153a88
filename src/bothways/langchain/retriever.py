"""What all of our LangChain retrievers answer to."""

from typing import Any, cast

from langchain_core.callbacks import AsyncCallbackManagerForRetrieverRun
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnableConfig, run_in_executor

CONFIG_KEYS = ("callbacks", "tags", "metadata", "run_name")


class Retriever(BaseRetriever):
    def get_relevant_documents(self, query: str, **kwargs: Any) -> list[Document]:
        """`invoke` by its older name, which LangChain has dropped and tutorials have not."""
        config = _take_config(kwargs)
        return self.invoke(query, config, **kwargs)

    async def aget_relevant_documents(self, query: str, **kwargs: Any) -> list[Document]:
        config = _take_config(kwargs)
        return await self.ainvoke(query, config, **kwargs)

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: AsyncCallbackManagerForRetrieverRun, **kwargs: Any
    ) -> list[Document]:
        """Unlike the base class's, this passes on `k` and the other keywords."""
        manager = run_manager.get_sync()
        return await run_in_executor(None, self._get_relevant_documents, query, run_manager=manager, **kwargs)


def _take_config(kwargs: dict[str, Any]) -> RunnableConfig:
    return cast(RunnableConfig, {key: value for key in CONFIG_KEYS if (value := kwargs.pop(key, None))})
