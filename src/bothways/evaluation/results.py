"""What an evaluation found, as a table, as JSON and as TREC runs."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote

from bothways.evaluation.files import File
from bothways.evaluation.judgements import Judgements
from bothways.evaluation.metrics import MEASURES, NDCG, Interval, Scores
from bothways.evaluation.plots import Curve
from bothways.evaluation.report import page
from bothways.text.display import fitted

Cells = list[list[str]]

ARMS = ("keyword", "semantic")
LOSSES_LISTED, LOSSES_PRINTED, QUERY_COLUMNS = 20, 5, 70


@dataclass(frozen=True)
class Row:
    """One way of searching. `row["ndcg@10"]` is a measure's mean."""

    rankings: dict[str, list[str]] = field(repr=False)
    scores: Scores = field(repr=False)  # each measure, for each query
    interval: Interval  # of nDCG@10
    difference: float  # its nDCG@10 less the baseline's
    difference_interval: Interval
    median_ms: float
    p95_ms: float

    def __getitem__(self, measure: str) -> float:
        return float(self.scores[measure].mean())

    @property
    def differs(self) -> bool:
        """Whether it differs from the baseline by more than noise."""
        low, high = self.difference_interval
        return low > 0 or high < 0

    def to_dict(self) -> dict[str, Any]:
        names = ("interval", "difference", "difference_interval", "median_ms", "p95_ms")
        return {measure: self[measure] for measure in MEASURES} | {name: getattr(self, name) for name in names}


@dataclass(frozen=True, repr=False)
class Evaluation:
    """`evaluation["hybrid"]["ndcg@10"]` is one figure, and `print(evaluation)` shows them all."""

    index: dict[str, Any]  # from `Index.info`
    queries: dict[str, str]
    judgements: Judgements
    baseline: str  # the row that the others are compared with
    rows: dict[str, Row]
    curves: dict[str, dict[str, Curve]]  # nDCG@10 along "weight" and "rrf_k", by row

    def __getitem__(self, name: str) -> Row:
        return self.rows[name]

    def losses(self) -> list[dict[str, Any]]:
        """The queries on which hybrid search falls furthest below its better arm, with each one's nDCG@10."""
        if "hybrid" not in self.rows:
            return []
        losses: list[dict[str, Any]] = []
        for number, (id, text) in enumerate(self.queries.items()):
            ndcg = {name: float(self.rows[name].scores[NDCG][number]) for name in (*ARMS, "hybrid")}
            if (loss := max(ndcg.values()) - ndcg["hybrid"]) > 0:
                losses.append({"id": id, "query": text, "loss": loss, **ndcg})
        return sorted(losses, key=lambda entry: -entry["loss"])[:LOSSES_LISTED]

    def to_dict(self) -> dict[str, Any]:
        return {
            "documents": self.index["documents"],
            "queries": len(self.queries),
            "encoder": self.index["encoder"],
            "baseline": self.baseline,
            "rows": {name: row.to_dict() for name, row in self.rows.items()},
            "losses": self.losses(),
            "curves": self.curves,
        }

    def summary(self) -> str:
        encoder = self.index["encoder"] or "no encoder"
        return f"{len(self.queries):,} queries, {self.index['documents']:,} documents, {encoder}"

    def table(self) -> Cells:
        """The headings, and then a line for each row."""
        headings = ["nDCG@10", "95% interval", "Recall@10", "Recall@100", "MRR@10", "difference", "95% interval"]
        lines = [["", *headings, "ms", "ms p95"]]
        for name, row in self.rows.items():
            ndcg, *others = (f"{row[measure]:.3f}" for measure in MEASURES)
            paired = [
                f"{row.difference:+.3f}{'*' if row.differs else ' '}",
                shown_interval(row.difference_interval, "+"),
            ]
            paired = ["", ""] if name == self.baseline else paired
            times = [f"{row.median_ms:.1f}", f"{row.p95_ms:.1f}"]
            lines.append([name, ndcg, shown_interval(row.interval), *others, *paired, *times])
        return lines

    def legend(self) -> str:
        return (
            "The default search is the hybrid row, with adaptive fusion. " * ("hybrid" in self.rows)
            + f"A difference is in nDCG@10, from the {self.baseline} row; * marks one beyond noise."
        )

    def loss_table(self) -> Cells:
        names = (*ARMS, "hybrid")
        lines = [[loss["id"], *(f"{loss[name]:.3f}" for name in names), loss["query"]] for loss in self.losses()]
        return [["id", *names, "query"], *lines] if lines else []

    def __repr__(self) -> str:
        parts = [fitted(self.summary(), 200).rstrip(), "\n".join(_aligned(self.table())), self.legend()]
        if losses := self.loss_table()[: LOSSES_PRINTED + 1]:
            figures = _aligned([[fitted(line[0], 30).rstrip(), *line[1:-1]] for line in losses])
            texts = [fitted(line[-1], QUERY_COLUMNS).rstrip() for line in losses]
            heading = "Queries that lose most against their better arm (nDCG@10):"
            parts.append("\n".join([heading, *map("  ".join, zip(figures, texts, strict=True))]))
        return "\n\n".join(parts)

    def write_runs(self, folder: File) -> None:
        """Write <row>.run for each row. Scores count down from rank to rank, so that trec_eval keeps the order."""
        (root := Path(os.path.expanduser(folder))).mkdir(parents=True, exist_ok=True)
        for name, row in self.rows.items():
            with (root / f"{name}.run").open("w", encoding="utf-8") as file:
                for query, ids in row.rankings.items():
                    for rank, id in enumerate(ids, 1):
                        print(_token(query), "Q0", _token(id), rank, len(ids) + 1 - rank, name, file=file)

    def write_report(self, path: File, title: str = "") -> None:
        """Write one HTML file that needs no other. It has the curves if `evaluate` was given `sweeps=True`."""
        (file := Path(os.path.expanduser(path))).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(page(self, title), "utf-8")


def shown_interval(interval: Interval, sign: str = "") -> str:
    return f"[{interval[0]:{sign}.3f}, {interval[1]:{sign}.3f}]"


def _aligned(cells: Cells) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])]) for line in cells]


def _token(id: str) -> str:
    """TREC's files split at white space, so an id's is percent-encoded."""
    return re.sub(r"[\s\x00-\x1f]", lambda match: quote(match[0]), id)
