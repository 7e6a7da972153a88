"""How the other calls grow, from one size to ten times it."""

import numpy as np

from benchmarks import data
from benchmarks.harness import Table, Target, latencies
from bothways import Index


def _calls(index, queries):
    def near(n):
        return {"price": {"$gte": n, "$lt": n + 100}}

    return {
        "`get`": index.get,
        "`count`, filtered": lambda n: index.count(near(n)),
        "`documents`, 10, filtered": lambda n: index.documents(near(n), limit=10),
        "`documents`, 10, ordered": lambda n: index.documents(order_by="-price", limit=10, offset=n),
        "`facets`": lambda n: index.facets("shelf"),
        "`facets` of a query": lambda n: index.facets("shelf", queries[n]),
        "`similar`": index.similar,
        "`compare`": lambda n: index.compare(queries[n]),
        "`explain`": lambda n: index.explain(queries[n], n),
        "`search`, `offset=1000`": lambda n: index.search(queries[n], offset=1000),
        "`search`, `diversity=0.5`": lambda n: index.search(queries[n], diversity=0.5),
        "`search`, `rerank=True`": lambda n: index.search(queries[n], rerank=True),
        "`update`, one id": lambda n: index.update(n, metadata={"price": n}),
        "`update`, then `search`": lambda n: (index.update(n, metadata={"price": n}), index.search(queries[n])),
    }


def run(quick):
    sizes, queries, medians = (300, 3000) if quick else (10_000, 100_000), data.queries(8 if quick else 25), []
    for size in sizes:
        index, texts = Index(), enumerate(data.passages(size))
        index.add(
            ({"id": n, "text": text, "price": n * 37 % 1000, "shelf": f"s{n % 20}"} for n, text in texts),
            vectors=data.vectors(size),
        )
        medians.append(
            {name: np.median(t) * 1e3 for name, t in latencies(_calls(index, queries), range(len(queries))).items()}
        )
    rows = [(name, small, medians[1][name], medians[1][name] / small) for name, small in medians[0].items()]
    columns = ("Call", *[f"{size:,} passages, ms" for size in sizes], "Growth")
    target = Target("The most growth", max(row[3] for row in rows), 10, at_most=True)
    return [
        Table(
            "Other calls",
            "Medians on a temporary index. Queries are text, so they include encoding.",
            columns,
            rows,
            [target],
        )
    ]
