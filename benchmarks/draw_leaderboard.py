"""Put a run of the leaderboard into docs/leaderboard.svg and docs/reproductions.md.

rotting reproduce leaderboard --runs 400 --json | python benchmarks/draw_leaderboard.py
"""

import json
import sys
from pathlib import Path

from rotting._reports.document import TextTable
from rotting._reports.leaderboards import leaderboard
from rotting._reports.page import svg

START, END = "<!-- Written by benchmarks/draw_leaderboard.py -->", "<!-- End of what it writes -->"


def markdown(table: TextTable) -> str:
    rule = ["---" if place < table.text_columns else "--:" for place in range(len(table.header))]
    return "\n".join(f"| {' | '.join(row)} |" for row in [table.header, rule, *table.rows])


def draw(board: leaderboard.LeaderboardJson, folder: Path) -> None:
    plot = leaderboard.plot(board)
    (folder / "leaderboard.svg").write_text(svg(plot.draw, height=plot.height), encoding="utf-8")
    parts = [
        leaderboard.method(board),
        "![Each policy's regret over that of raw-ucb](leaderboard.svg)",
        markdown(leaderboard.ranking(board)),
        "Mean regret, with 95% intervals:",
        *map(markdown, leaderboard.by_scenario(board, leaderboard.mean_cell, width=5)),
        "99th percentile of regret:",
        *map(markdown, leaderboard.by_scenario(board, leaderboard.percentile_cell, width=10)),
    ]
    page = folder / "reproductions.md"
    before, rest = page.read_text(encoding="utf-8").split(START)
    _, after = rest.split(END)
    page.write_text(before + "\n\n".join([START, *parts, END]) + after, encoding="utf-8")


if __name__ == "__main__":
    draw(json.load(sys.stdin), Path(__file__).parents[1] / "docs")
