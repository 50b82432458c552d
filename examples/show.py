"""Print the output of `offermatch match` as an aligned table: python examples/show.py result.csv"""

import csv
import sys
import unicodedata
from pathlib import Path

HEADER = ("offer", "decision", "candidate", "probability", "reasons")


def width(text: str) -> int:
    """Terminal columns, of which an East Asian character takes two."""
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)


def main(path: str) -> None:
    with Path(path).open(encoding="utf-8-sig", newline="") as stream:
        rows = [
            (
                row["offer_title"],
                row["decision"],
                row["candidate_title"],
                f"{float(row['probability']):.2f}",
                row["reasons"],
            )
            for row in csv.DictReader(stream)
        ]
    widths = [max(map(width, column)) for column in zip(HEADER, *rows, strict=True)]
    for row in (HEADER, ["-" * len(name) for name in HEADER], *rows):
        print("  ".join(cell + " " * (size - width(cell)) for cell, size in zip(row, widths, strict=True)).rstrip())


if __name__ == "__main__":
    main(sys.argv[1])
