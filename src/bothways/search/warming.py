"""Do ahead of time all that a first search would do."""

from typing import TYPE_CHECKING

import numpy as np

from bothways.backends.protocol import View
from bothways.filters.where import equal_to
from bothways.search.options import Options
from bothways.search.query import Query

if TYPE_CHECKING:
    from bothways.search.searcher import Searcher

TEXT = "warming the index up"


def warm(searcher: "Searcher", view: View, options: Options) -> None:
    vector = None
    if searcher.embedder:
        vector = searcher.embedder.queries([TEXT])[0]
    elif view.width:
        vector = np.full(view.width, view.width**-0.5, np.float32)
    query = Query(TEXT, searcher.parse(TEXT), vector if view.width else None)
    searcher.page(view, query, options)
    view.count(equal_to(TEXT, [0]))
    view.field_names()
    if options.rerank:
        options.rerank.scores(TEXT, [TEXT], searcher.device)
