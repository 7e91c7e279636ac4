"""Draws docs/speed.svg from the first table of docs/performance.md."""

import itertools
from dataclasses import dataclass
from xml.sax.saxutils import escape

from harness import ROOT

WIDTH, ROW, LEFT, LONGEST_BAR = 880, 24, 300, 330
LONGEST_RATIO = 12  # A longer bar is cut here, so that the line at 1 stays readable.
COLOURS = {True: "#2f8f4e", False: "#2f6fb3"}  # For the GPU, and the CPU.


@dataclass(frozen=True)
class Bar:
    job: str
    peer: str
    ratio: float


def read_bars(page: str) -> list[Bar]:
    lines = itertools.dropwhile(lambda line: not line.startswith("|"), page.splitlines())
    table = [[cell.strip() for cell in line.split("|")] for line in itertools.takewhile(bool, lines)]
    rows = [dict(zip(table[0], cells, strict=True)) for cells in table[2:]]
    return [Bar(row["Job"], row["Peer"], float(row["Ratio"])) for row in rows]


def draw(bars: list[Bar]) -> str:
    unit = LONGEST_BAR / min(max(bar.ratio for bar in bars), LONGEST_RATIO)
    height = ROW * (len(bars) + 2)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif"'
        ' font-size="13" fill="#222">',
        f'<rect width="{WIDTH}" height="{height}" fill="#fff"/>',
        f'<text x="{LEFT}" y="{ROW - 4}" font-weight="bold">'
        f"Times as fast as the peer; the line is 1, and bars end at {LONGEST_RATIO}</text>",
    ]
    for index, bar in enumerate(bars):
        top, length = ROW * (index + 1.5), unit * min(bar.ratio, LONGEST_RATIO)
        colour, label = COLOURS["GPU" in bar.job], f"{bar.ratio:g} x {escape(bar.peer)}"
        parts += [
            f'<text x="{LEFT - 8}" y="{top + 13}" text-anchor="end">{escape(bar.job)}</text>',
            f'<rect x="{LEFT}" y="{top}" width="{length:.1f}" height="17" fill="{colour}"/>',
            f'<text x="{LEFT + max(length, unit) + 8:.1f}" y="{top + 13}">{label}</text>',
        ]
    parts.append(f'<path d="M{LEFT + unit:.1f} {ROW + 6}V{height - 10}" stroke="#222"/>')
    return "\n".join([*parts, "</svg>", ""])


if __name__ == "__main__":
    (ROOT / "docs/speed.svg").write_text(draw(read_bars((ROOT / "docs/performance.md").read_text())))
