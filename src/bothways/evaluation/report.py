"""An evaluation as one HTML page, with no script and no request."""

import html
from typing import TYPE_CHECKING

from bothways.evaluation.metrics import NDCG
from bothways.evaluation.plots import line_plot
from bothways.text.display import harmless

if TYPE_CHECKING:
    from bothways.evaluation.results import Cells, Evaluation

POLICY = "default-src 'none'; style-src 'unsafe-inline'"
STYLE = """
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
body { max-width: 70rem; margin: 2rem auto; padding: 0 1rem }
h1 { margin-bottom: 0 } h2 { margin: 2rem 0 .5rem; font-size: 1.15rem }
p { margin: .5rem 0; opacity: .8; overflow-wrap: anywhere }
.table { overflow-x: auto }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { padding: .3rem .6rem; border-bottom: 1px solid #8884; text-align: right; white-space: pre }
tr > :first-child, .losses tr > :last-child { text-align: left }
.losses tr > :last-child { white-space: normal; overflow-wrap: anywhere; width: 60% }
.baseline { background: #0072b222; font-weight: 600 }
.plots { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(24rem, 100%), 1fr)); gap: 0 2rem }
svg text { fill: currentColor; font-size: 12px; text-anchor: middle } svg .y { text-anchor: end }
.grid { stroke: #8884 } .level { stroke-width: 1.5; stroke-dasharray: 6 4 } polyline { fill: none; stroke-width: 2 }
.key { display: flex; flex-wrap: wrap; justify-content: center; gap: 0 1rem }
.key i { display: inline-block; width: 1.4rem; margin-right: .3rem; vertical-align: middle }
"""


def page(evaluation: "Evaluation", title: str) -> str:
    heading = _text(f"Evaluation of {title}" if title else "Evaluation")
    parts = [
        f"<h1>{heading}</h1><p>{_text(evaluation.summary())}</p>",
        "<h2>Modes and fusions</h2>",
        _table(evaluation.table(), "rows", evaluation.baseline),
        f"<p>{_text(evaluation.legend())} Times are for one search, with the query's encoding.</p>",
    ]
    if evaluation.curves:
        parts.append(f'<div class="plots">{_plots(evaluation)}</div>')
    if losses := evaluation.loss_table():
        parts.append("<h2>Queries that lose most</h2><p>nDCG@10 where hybrid search falls below its better arm.</p>")
        parts.append(_table(losses, "losses", None))
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{heading}</title><style>{STYLE}</style></head>\n<body>{''.join(parts)}</body></html>\n"
    )


def _plots(evaluation: "Evaluation") -> str:
    levels = {name: evaluation[name][NDCG] for name in ("keyword", "semantic", "hybrid")}
    weight = line_plot(evaluation.curves["weight"], {}, "the semantic arm's share of the weight", logarithmic=False)
    rrf_k = line_plot(evaluation.curves["rrf_k"], levels, "RRF's k", logarithmic=True)
    return (
        f"<section><h2>nDCG against weight</h2>{weight}</section>"
        f"<section><h2>nDCG against RRF's k</h2>{rrf_k}</section>"
    )


def _table(cells: "Cells", kind: str, marked: str | None) -> str:
    head = "".join(f"<th>{_text(cell)}</th>" for cell in cells[0])
    lines = [
        ('<tr class="baseline">' if line[0] == marked else "<tr>") + "".join(f"<td>{_text(c)}</td>" for c in line)
        for line in cells[1:]
    ]
    return f'<div class="table"><table class="{kind}"><tr>{head}</tr>{"</tr>".join(lines)}</tr></table></div>'


def _text(text: str) -> str:
    return html.escape(harmless(text))
