"""Draw speed-ups as an SVG bar chart with a logarithmic axis."""

import math
from html import escape

from .markdown import figure
from .measure import OPERATIONS, Row

COLOURS = dict(zip(OPERATIONS, ("#0072b2", "#e69f00", "#009e73", "#cc79a7"), strict=True))
WIDTH, TOP, BAR, GAP = 620, 76, 11, 12


def text(x: float, y: float, content: str, anchor: str = "start", size: int = 12) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" font-size="{size}">{escape(content)}</text>'


def rectangle(x: float, y: float, width: float, height: float, fill: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" fill="{fill}"/>'


def draw(ratios: dict[Row, float]) -> str:
    """Bars start at 1x, so that a slowdown points left."""
    workloads = list(dict.fromkeys(row.workload for row in ratios))
    low, high = min(1, *ratios.values()) / 1.1, max(2, *ratios.values())
    left = 20 + 8 * max(map(len, workloads))
    group = len(OPERATIONS) * BAR + GAP
    bottom = TOP + len(workloads) * group
    width, height = left + WIDTH + 60, bottom + 26

    def x_of(ratio: float) -> float:
        return left + WIDTH * math.log(ratio / low) / math.log(high / low)

    parts = [
        rectangle(0, 0, width, height, "white"),
        text(left, 24, "Speed of hmmkit over the fastest peer (logarithmic axis)", size=16),
    ]
    for index, (operation, colour) in enumerate(COLOURS.items()):
        parts += [
            rectangle(left + 100 * index, 40, 12, 12, colour),
            text(left + 100 * index + 17, 50, operation),
        ]
    for tick in (digit * 10.0**power for power in range(-3, 5) for digit in (1, 2, 5)):
        if low <= tick <= high:
            parts.append(
                rectangle(x_of(tick), TOP - GAP, 1, bottom - TOP + GAP, "#333" if tick == 1 else "#ddd")
            )
            parts.append(text(x_of(tick), bottom + 15, f"{tick:g}x", "middle"))
    for index, workload in enumerate(workloads):
        parts.append(text(left - 8, TOP + index * group + 2 * BAR + 4, workload, "end"))
    for row, ratio in ratios.items():
        y = TOP + workloads.index(row.workload) * group + OPERATIONS.index(row.operation) * BAR
        start, end = sorted((x_of(1), x_of(ratio)))
        parts.append(rectangle(start, y, end - start, BAR - 1, COLOURS[row.operation]))
        parts.append(text(end + 4, y + BAR - 2, f"{figure(ratio)}x", size=10))
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif">'
    )
    return "\n".join([opening, *parts, "</svg>\n"])
