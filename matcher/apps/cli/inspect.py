"""offermatch inspect"""

import argparse
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any

from offermatch.apps.cli.inputs import add_reading_options, open_inputs
from offermatch.apps.cli.outputs import check_outputs
from offermatch.apps.cli.saying import show

if TYPE_CHECKING:
    from offermatch.core.records import Offer
    from offermatch.core.terms import Terms
    from offermatch.io.reader import Entry, Reader

_SHOWN = 3


def register(commands: Any) -> None:
    about = "show how a file is understood"
    parser = commands.add_parser("inspect", help=about, description=f"{about.capitalize()}.")
    parser.add_argument("file", metavar="FILE", help="a catalog, feed or file of offers; - for standard input")
    parser.add_argument("--out", metavar="FILE", help="also write every record as it was read; - for standard output")
    add_reading_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    from offermatch.core.records import Offer
    from offermatch.io.reader import Reader
    from offermatch.io.values import printable
    from offermatch.io.writing import RECORD_COLUMNS, record_row, write_table

    if options.out:
        check_outputs({"--out": options.out}, None, options.file)
    reader = Reader(open_inputs(options, options.file)[0], "offers", Offer)
    first = list(islice(reader.entries(quiet=True), _SHOWN))
    count = sum(1 for _ in reader.entries(quiet=True))
    lines = list(_description(reader, count, first))
    if options.out:
        write_table(
            options.out, RECORD_COLUMNS, (record_row(entry.record) for entry in reader.entries(quiet=True)), ["price"]
        )
    assert reader.columns
    about = {"format": reader.export.name if reader.export else reader.table.format, "columns": reader.columns.fields}
    show("\n".join(map(printable, lines)), options, records=count, **about, warnings=reader.notes())


def _description(reader: "Reader[Offer]", count: int, first: "list[Entry[Offer]]") -> Iterator[str]:
    from offermatch.io.writing import RECORD_COLUMNS, record_row

    table, columns, export = reader.table, reader.columns, reader.export
    assert columns is not None
    yield f"{table.name}: {count:,} record{'s' * (count != 1)}"
    yield f"Format    {f'{export.name}, ' if export and export.name not in table.format else ''}{table.format}"
    if table.encoding:
        yield f"Encoding  {table.encoding}"
    yield from ("", "Columns")
    for field, names in (columns.fields | columns.terms).items():
        if names:
            yield f"  {field:<12} {', else '.join(names)}"
    if columns.attributes:
        yield f"  {'attributes':<12} {', '.join(columns.attributes)}"
    left_out: dict[str, list[str]] = {}
    for name, why in columns.left_out.items():
        left_out.setdefault(why, []).append(name)
    for (name, kind), dropped in reader.dropped.items():
        left_out.setdefault(kind, []).append(f"{name} ({dropped:,} of {count:,})")
    if left_out:
        yield from ("", "Left out", *(f"  {why}: {', '.join(names)}" for why, names in left_out.items()))
    for number, entry in enumerate(first, 1):
        yield from ("", f"Record {number}")
        for name, cell in zip(RECORD_COLUMNS, record_row(entry.record), strict=True):
            if cell:
                yield f"  {name:<12} {cell[:100]}{'...' * (len(cell) > 100)}"
        if terms := ", ".join(_terms(entry.terms, entry.record)):
            yield f"  {'terms':<12} {terms}"
    if notes := reader.notes():
        yield from ("", "Warnings", *(f"  {note}" for note in notes))


def _terms(terms: "Terms", record: "Offer") -> Iterator[str]:
    """All that the record's price and currency do not tell."""
    if terms.regular and terms.regular != record.price:
        yield f"regular price {terms.regular:.12g}"
    if terms.sale:
        dates = (f" {word} {day}" for word, day in (("from", terms.sale_from), ("until", terms.sale_until)) if day)
        yield f"sale price {terms.sale:.12g}{''.join(dates)}"
    if terms.currency and not record.currency:
        yield f"in {terms.currency}"
    if terms.basis:
        yield {"period": "for a period", "other": "for another unit"}.get(
            terms.basis, f"per {terms.per:g} {terms.basis}"
        )
    if terms.is_net:
        yield "plus tax" if terms.tax is None else f"plus {terms.tax:g}% tax"
    if terms.shipping is not None:
        yield f"shipping {terms.shipping:.2f}"
    if terms.written:
        yield f"no price in '{terms.written[:60]}'"
    yield from filter(None, (terms.availability, "deleted" * terms.is_deleted, terms.dated and f"dated {terms.dated}"))
