"""Line plots as inline SVG."""

import html
import math
from collections.abc import Mapping

Curve = list[tuple[float, float]]

WIDTH, HEIGHT = 520, 330
LEFT, RIGHT, TOP, BOTTOM = 58, 16, 14, 48
TICK_STEPS, MOST_TICKS = (0.005, 0.01, 0.02, 0.05, 0.1, 0.2), 6
# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = {
    "hybrid": "#0072b2",
    "zscore": "#009e73",
    "minmax": "#e69f00",
    "rrf": "#d55e00",
    "keyword": "#777777",
    "semantic": "#cc79a7",
}


def line_plot(curves: Mapping[str, Curve], levels: Mapping[str, float], x_label: str, *, logarithmic: bool) -> str:
    """nDCG@10 along some axis, with a dashed line at each of `levels`, and a key."""
    scale = math.log if logarithmic else float
    xs = sorted({x for curve in curves.values() for x, _ in curve})
    ticks = _ticks([y for curve in curves.values() for _, y in curve] + list(levels.values()))

    def across(x: float) -> float:
        return round(LEFT + (WIDTH - LEFT - RIGHT) * (scale(x) - scale(xs[0])) / (scale(xs[-1]) - scale(xs[0])), 1)

    def down(y: float) -> float:
        return round(HEIGHT - BOTTOM - (HEIGHT - TOP - BOTTOM) * (y - ticks[0]) / (ticks[-1] - ticks[0]), 1)

    def level(y: float, attributes: str) -> str:
        return f'<path d="M{LEFT} {down(y)}H{WIDTH - RIGHT}" {attributes}/>'

    label = html.escape(x_label)
    shapes = [
        level(y, 'class="grid"') + f'<text x="{LEFT - 6}" y="{down(y) + 4}" class="y">{y:g}</text>' for y in ticks
    ]
    shapes += [f'<text x="{across(x)}" y="{HEIGHT - BOTTOM + 18}">{x:g}</text>' for x in xs]
    shapes.append(f'<text x="{(LEFT + WIDTH - RIGHT) / 2}" y="{HEIGHT - 8}">{label}</text>')
    shapes.append(f'<text transform="translate(12 {(TOP + HEIGHT - BOTTOM) / 2}) rotate(-90)">nDCG@10</text>')
    shapes += [level(y, f'class="level" stroke="{COLOURS[name]}"') for name, y in levels.items()]
    for name, curve in reversed(list(curves.items())):  # the first is drawn on top
        points = " ".join(f"{across(x)},{down(y)}" for x, y in curve)
        shapes.append(f'<polyline points="{points}" stroke="{COLOURS[name]}"/>')
        for x, y in curve:
            tip = f"<title>{name} at {x:g}: {y:.3f}</title>"
            shapes.append(f'<circle cx="{across(x)}" cy="{down(y)}" r="3" fill="{COLOURS[name]}">{tip}</circle>')
    key = "".join(
        f'<span><i style="border-top:2px {"solid" if name in curves else "dashed"} {COLOURS[name]}"></i>{name}</span>'
        for name in (*curves, *levels)
    )
    svg = f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="nDCG@10 against {label}">{"".join(shapes)}</svg>'
    return f'{svg}<div class="key">{key}</div>'


def _ticks(values: list[float]) -> list[float]:
    """At least two round numbers from 0 to 1, which enclose the values."""
    low, high = min(values), max(values)
    step = next(step for step in TICK_STEPS if high - low <= step * MOST_TICKS)
    last = max(math.ceil(round(high / step, 9)), 1)
    return [round(number * step, 3) for number in range(min(math.floor(low / step), last - 1), last + 1)]
