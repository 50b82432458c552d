"""Which column is which field."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from offermatch.core.errors import InputError, Remedy
from offermatch.facts.units import UNITS
from offermatch.io.exports import Export
from offermatch.io.names import (
    ANSWER,
    ANSWER_KEYS,
    CONDITION_KEYS,
    FAMILY,
    FAMILY_KEYS,
    FIELD_KEYS,
    IMAGE,
    IMAGE_KEYS,
    SELLER,
    SELLER_KEYS,
    WEAK_KEYS,
    is_bookkeeping,
    is_descriptive,
    key,
    plain_key,
)
from offermatch.io.prices.names import is_list_price, price_columns, term_columns
from offermatch.io.sources import ATTRIBUTES

IGNORE, ATTRIBUTE = "ignore", "attribute"
TARGETS = (*FIELD_KEYS, ANSWER, SELLER, FAMILY, IMAGE, IGNORE, ATTRIBUTE)

Choices = Mapping[str, Sequence[str]]  # for each target, the columns that the user named

_UNIT = re.compile(r"[(\[_ ]([^\s()\[\]_]+)[)\]]?$")


@dataclass
class Columns:
    fields: dict[str, list[str]] = field(default_factory=dict)  # in each row, the first that is filled counts
    attributes: dict[str, bool] = field(default_factory=dict)  # whether its name says that it describes the product
    terms: dict[str, list[str]] = field(default_factory=dict)  # of the price, such as its availability
    kept: set[str] = field(default_factory=set)  # attributes whose values are not questioned
    left_out: dict[str, str] = field(default_factory=dict)  # and why


def checked_choices(columns: Mapping[str, str | Sequence[str]]) -> Choices:
    choices = {}
    for target, names in columns.items():
        if target not in TARGETS:
            raise InputError(f"A column cannot be '{target}'. Write FIELD=COLUMN, with one of {', '.join(TARGETS)}.")
        choices[target] = [name for name in ([names] if isinstance(names, str) else names or ()) if name]
    return choices


def resolve(names: Sequence[str], place: str, choices: Choices, labelled: bool, export: Export | None) -> Columns:
    """`labelled` rows name their product. A chosen name that is not a column is one of the rows' own attributes."""
    columns, free = Columns(), [name for name in names if name != ATTRIBUTES]
    for target, wanted in choices.items():
        found = [next((name for name in names if key(name) == key(one)), one) for one in wanted]
        free = [name for name in free if name not in found]
        if target == IGNORE:
            columns.left_out |= dict.fromkeys(found, "as asked")
        elif target == ATTRIBUTE:
            columns.kept.update(found)
            columns.attributes |= dict.fromkeys(found, True)
        else:
            columns.fields[target] = found

    usual = {**({ANSWER: ANSWER_KEYS} if labelled else {}), **FIELD_KEYS, SELLER: SELLER_KEYS, FAMILY: FAMILY_KEYS}
    for target, spellings in {**usual, IMAGE: IMAGE_KEYS}.items():
        own = export.keys(target) if export else ()
        if target == "price" and not own:
            found = price_columns(free)
        else:
            found = _named(free, own or spellings, target) or _named(free, WEAK_KEYS.get(target, ()), target)
        free = [name for name in free if name not in found]
        if target not in columns.fields and found:
            if target == "title" and len(found) > 1 and not export:
                raise InputError(
                    f"{place}: {' and '.join(map(repr, found))} could each be the title.",
                    Remedy(f'Choose one, as in --column "title={found[0]}".', "Choose one."),
                )
            columns.fields[target] = found[:1] if target in ("id", ANSWER) and not own else found
        for name in found:
            if name not in columns.fields[target]:
                columns.left_out[name] = f"another column is the {target}" if columns.fields[target] else "as asked"

    columns.terms = term_columns([name for name in free if not export or key(name) not in export.keys(ATTRIBUTES)])
    for name in free:
        if any(name in names for names in columns.terms.values()):
            continue
        if key(name) in CONDITION_KEYS:
            columns.attributes[name] = True
        elif is_list_price(name):
            columns.left_out[name] = "a list price"
        elif export and key(name) not in export.keys(ATTRIBUTES):
            columns.left_out[name] = "not needed for matching"
        elif not export and (is_bookkeeping(name) or not key(name)):
            columns.left_out[name] = "bookkeeping"
        else:
            columns.attributes[name] = bool(export or unit_of(name)) or is_descriptive(name)
    return columns


def unit_of(name: str) -> str:
    """The "ml" of "Volume (ml)"."""
    unit = _UNIT.search(name := unicodedata.normalize("NFKC", name[-200:]))
    return unit[1] if unit and unit[1].casefold() in UNITS and (is_descriptive(name) or name[-1] in ")]") else ""


def _named(names: Sequence[str], spellings: Sequence[str], target: str) -> list[str]:
    ranks = {}
    for name in names:
        forms = [key(name), plain_key(name)]
        if target in ("gtin", "mpn"):  # as in identifiers.ean
            forms.append(key(name.rpartition(".")[2]))
        if "/" in name and target != "title":  # as in "Manufacturer / Brand"
            parts = [plain_key(part) for part in name.split(" / ")]
            forms += parts if len(parts) > 1 else []
        if known := [spellings.index(form) for form in forms if form in spellings]:
            ranks[name] = known[0]
    return sorted(ranks, key=ranks.__getitem__)
