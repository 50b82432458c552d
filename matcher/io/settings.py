"""Unknown columns that hold a shop's settings, and say nothing about which product a row is. Their values show it."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

from offermatch.core.records import Record
from offermatch.facts.parsing import parse
from offermatch.io.columns import Columns
from offermatch.io.names import CONDITION_KEYS, key
from offermatch.io.sources import Row
from offermatch.io.values import noise, text

_SAMPLED = 500  # rows
_OF_SETTINGS = ("settings", "times", "yes or no", "stock", "prices")  # kinds of noise


def without_settings(columns: Columns, rows: Iterable[Row]) -> Columns:
    unknown = [name for name, is_descriptive in columns.attributes.items() if not is_descriptive]
    sample = list(islice(rows, _SAMPLED + 1)) if unknown else []
    titles = " ".join(text(row.get(name)) for row in sample for name in columns.fields.get("title", ())).casefold()
    left_out = {}
    for name in (name for name in unknown if key(name) not in CONDITION_KEYS):
        cells = [cell for row in sample if (cell := text(row.get(name)))]
        others = [cell for cell in cells if noise(cell, False) not in _OF_SETTINGS]
        if 0 < 2 * len(others) <= len(cells):
            left_out[name] = "mostly settings"
        elif len(others) == len(sample) > 1 == len(set(others)) and not noise(others[0], False):
            left_out |= (
                {} if others[0].casefold() in titles or _states_a_fact(others[0]) else {name: "the same in every row"}
            )
    kept = {name: flag for name, flag in columns.attributes.items() if name not in left_out}
    return replace(columns, attributes=kept, left_out=columns.left_out | left_out)


def _states_a_fact(cell: str) -> bool:
    parsed = parse(Record(title=cell))
    return bool(parsed.quantities or parsed.colours or parsed.sizes or parsed.scales or parsed.condition)
