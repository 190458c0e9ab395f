#!/usr/bin/env python3
"""Turns the CSV files of impel-bench into the tables of docs/performance.md and the chart beside it."""

import argparse
import csv
import math
import sys
from dataclasses import dataclass
from html import escape
from itertools import product
from pathlib import Path

PAGE = Path(__file__).resolve().parent.parent / "docs" / "performance.md"
BEGIN, END = "<!-- results: begin -->", "<!-- results: end -->"
SCALING_GROUP = "scaling"
GROUPS_WITHOUT_SCRATCH = ("grids", "tables")  # their runners do not measure it

# The cases of the short table and the chart, each at its largest size.
HEADLINES = {
    "tpch_q1": "TPC-H query 1",
    "tpch_q3": "TPC-H query 3",
    "jacobi": "Jacobi sweeps with a residual",
    "nbody": "n-body forces",
    "bfs": "breadth-first search",
    "pagerank": "PageRank",
    "sort_u32": "sort, 32-bit keys",
    "sort_u64": "sort, 64-bit keys",
    "sort_struct16": "sort by your own order",
    "scan_i32": "scan",
    "copy_if_i32": "filter",
    "reduce_f32": "sum",
}

# The chart's measures, in pixels.
WIDTH, LABEL_WIDTH, NOTE_WIDTH, LINE_HEIGHT, BAR_HEIGHT = 860, 250, 160, 18, 12
WIN_COLOUR, LOSS_COLOUR = "#2166ac", "#d6604d"


@dataclass(frozen=True)
class Row:
    """One line of the CSV. A time that was not measured is None."""

    group: str
    backend: str
    case: str
    log2n: int
    length: int
    threads: str
    ours_us: float
    peer: str
    peer_us: float | None
    thrust_us: float | None
    floor_us: float | None
    scratch_bytes: int

    @property
    def ratio(self) -> float | None:
        return None if self.peer_us is None else self.peer_us / self.ours_us

    @property
    def size(self) -> str:
        return f"2^{self.log2n}" if self.length == 1 << self.log2n else f"{self.length:,}"


def optional(text: str) -> float | None:
    return float(text) if text else None


def read_rows(path: Path) -> list[Row]:
    with path.open(newline="", encoding="utf-8") as file:
        try:
            return [
                Row(
                    group=cells["group"],
                    backend=cells["backend"],
                    case=cells["case"],
                    log2n=int(cells["log2n"]),
                    length=int(cells["length"]),
                    threads=cells["threads"],
                    ours_us=float(cells["ours_us"]),
                    peer=cells["peer"],
                    peer_us=optional(cells["peer_us"]),
                    thrust_us=optional(cells["thrust_us"]),
                    floor_us=optional(cells["floor_us"]),
                    scratch_bytes=int(cells["scratch_bytes"]),
                )
                for cells in csv.DictReader(file, restval="")
            ]
        except (KeyError, ValueError) as error:
            raise ValueError(f"{path} is not a CSV from `impel-bench --out`: {error!r}") from error


def sections(rows: list[Row]) -> dict[tuple[str, str], list[Row]]:
    """The rows by group and back end, in the order of their first appearance."""
    found: dict[tuple[str, str], list[Row]] = {}
    for row in rows:
        found.setdefault((row.group, row.backend), []).append(row)
    return found


def duration(microseconds: float | None) -> str:
    if microseconds is None:
        return ""
    for unit, scale in (("s", 1e6), ("ms", 1e3), ("µs", 1.0)):
        if microseconds >= 0.9995 * scale:
            return f"{microseconds / scale:.3g} {unit}"
    return f"{microseconds * 1e3:.0f} ns"


def ratio_cell(ratio: float | None) -> str:
    if ratio is None:
        return ""
    return f"{ratio:.2f}" if round(ratio, 2) >= 1 else f"**{ratio:.2f}**"


def markdown(columns: dict[str, list[str]]) -> str:
    """A table, without the columns that are blank throughout."""
    columns = {title: cells for title, cells in columns.items() if any(cells)}
    rules = ["---" if title in ("Case", "Job") or title.endswith("peer") else "--:" for title in columns]
    lines = [list(columns), rules, *zip(*columns.values(), strict=True)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def scaling_table(rows: list[Row]) -> str:
    """A line for each case and a column for each number of threads."""
    cases = list(dict.fromkeys((row.case, row.size) for row in rows))
    columns = {"Case": [f"`{case}`" for case, _ in cases], "Elements": [size for _, size in cases]}
    for row in rows:
        cells = columns.setdefault("1 thread" if row.threads == "1" else f"{row.threads} threads", [""] * len(cases))
        ratio = f" ({ratio_cell(row.ratio)})" if row.ratio else ""
        cells[cases.index((row.case, row.size))] = duration(row.ours_us) + ratio
    return f"Impel's time, and in brackets the ratio to the best peer.\n\n{markdown(columns)}"


def table(rows: list[Row]) -> str:
    columns = {
        "Case": [f"`{row.case}`" for row in rows],
        "Elements": [row.size for row in rows],
        "Threads": [row.threads for row in rows],
        "Impel": [duration(row.ours_us) for row in rows],
        "Best peer": [row.peer.replace("_", r"\_") for row in rows],
        "Its time": [duration(row.peer_us) for row in rows],
        "Ratio": [ratio_cell(row.ratio) for row in rows],
        "Thrust": [duration(row.thrust_us) for row in rows],
        "Floor": [duration(row.floor_us) for row in rows],
        "Scratch, MiB": [f"{max(row.scratch_bytes, 0) / 2**20:.1f}" for row in rows],
    }
    if rows[0].group in GROUPS_WITHOUT_SCRATCH:
        del columns["Scratch, MiB"]
    return markdown(columns)


def headline_rows(rows: list[Row]) -> dict[tuple[str, str], tuple[Row, float]]:
    """The headline rows that have a peer, with their ratios, by case and back end."""
    by_size = sorted((row for row in rows if row.group != SCALING_GROUP), key=lambda row: row.length)
    largest = {(row.case, row.backend): (row, row.ratio) for row in by_size if row.ratio}
    return {key: largest[key] for key in product(HEADLINES, ("gpu", "cpu")) if key in largest}


def short_table(headlines: dict[tuple[str, str], tuple[Row, float]]) -> str:
    cases = list(dict.fromkeys(case for case, _ in headlines))
    columns = {"Job": [HEADLINES[case] for case in cases]}
    for backend in ("gpu", "cpu"):
        found = [headlines.get((case, backend)) for case in cases]
        columns[backend.upper()] = [ratio_cell(each[1]) if each else "" for each in found]
        columns[f"{backend.upper()} peer"] = [each[0].peer.replace("_", r"\_") if each else "" for each in found]
    return markdown(columns)


def chart(ratios: list[tuple[Row, float]]) -> str:
    """An SVG image with a bar for each row, from 1 to its ratio, on a logarithmic scale."""
    octaves = [math.log2(ratio) for _, ratio in ratios]
    lowest, highest = math.floor(min(*octaves, -1)), math.ceil(max(*octaves, 1))

    def x_of(octave: float) -> float:
        return round(LABEL_WIDTH + (octave - lowest) / (highest - lowest) * (WIDTH - LABEL_WIDTH - NOTE_WIDTH), 1)

    def text(x: float, y: int, anchor: str, words: str) -> str:
        return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'

    top = 3 * LINE_HEIGHT
    bottom = top + len(ratios) * LINE_HEIGHT
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + LINE_HEIGHT}"',
        '     font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(WIDTH / 2, LINE_HEIGHT, "middle", "The best peer's time over Impel's: to the right of 1, Impel is faster"),
    ]
    for tick in range(lowest, highest + 1):
        parts.append(f'<path d="M{x_of(tick)} {top}V{bottom}" stroke="{"#ddd" if tick else "#333"}"/>')
        parts.append(text(x_of(tick), top - 6, "middle", str(2**tick) if tick >= 0 else f"1/{2**-tick}"))
    for index, ((row, ratio), octave) in enumerate(zip(ratios, octaves, strict=True)):
        y = top + index * LINE_HEIGHT + BAR_HEIGHT
        colour = WIN_COLOUR if round(ratio, 2) >= 1 else LOSS_COLOUR
        parts += [
            text(LABEL_WIDTH - 8, y, "end", f"{HEADLINES[row.case]}, {row.backend.upper()}"),
            f'<path d="M{x_of(0)} {y - 4}H{x_of(octave)}" stroke="{colour}" stroke-width="{BAR_HEIGHT}"/>',
            text(x_of(max(octave, 0)) + 4, y, "start", f"{ratio:.2f} {row.peer}"),
        ]
    return "\n".join([*parts, "</svg>\n"])


def write_report(rows: list[Row], page: Path) -> None:
    before, _, rest = page.read_text(encoding="utf-8").partition(BEGIN)
    _, has_markers, after = rest.partition(END)
    if not has_markers:
        raise ValueError(f"{page} needs the lines {BEGIN} and {END} where the results go")
    if not rows:
        raise ValueError("the CSV files hold no rows")
    blocks = [
        f"### {backend.upper()}: {group}\n\n{scaling_table(part) if group == SCALING_GROUP else table(part)}"
        for (group, backend), part in sections(rows).items()
    ]
    if headlines := headline_rows(rows):
        image = page.with_suffix(".svg")
        image.write_text(chart(list(headlines.values())), encoding="utf-8")
        picture = f"![The best peer's time over Impel's, for each job]({image.name})"
        blocks = [short_table(headlines), picture, "## Every row", *blocks]
    page.write_text("\n\n".join([before + BEGIN, *blocks, END + after]), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="+", type=Path, help="CSV files from `impel-bench --out`")
    parser.add_argument("--page", type=Path, default=PAGE, help="the Markdown file to update")
    arguments = parser.parse_args()
    try:
        write_report([row for path in arguments.results for row in read_rows(path)], arguments.page)
    except (OSError, ValueError) as error:
        sys.exit(f"report.py: {error}")


if __name__ == "__main__":
    main()
