"""Whether a file holds a person's work that the model has not taken in, so that no output may replace it."""

from collections.abc import Iterator
from pathlib import Path

from offermatch.core.errors import InputError
from offermatch.io.corrections import read_corrections
from offermatch.io.names import key
from offermatch.io.reading import read_rows
from offermatch.io.sources import Table
from offermatch.io.tables import open_table
from offermatch.store import labels
from offermatch.store.store import Store

_SIGNS = ("original_decision", "answer", "candidate_id", "mark", "id_a", "offers_hash")


def check_replaceable(path: str, store: Store | None) -> None:
    """Without a `store`, nothing counts as imported."""
    try:
        table = open_table(path, "output", _SIGNS) if Path(path).is_file() else None
    except InputError:  # it is no table, so it is none of ours
        return
    try:
        remedy = next(_remedies(table, store), "") if table else ""
    except InputError as error:  # an edit that cannot be read is still someone's work
        remedy = f"It cannot be imported yet: {error}"
    if remedy:
        raise InputError(f"{path} holds a person's work, so it is not replaced. {remedy} Or choose another path.")


def _remedies(table: Table, store: Store | None) -> Iterator[str]:
    columns = set(map(key, table.columns or ()))

    def is_filled(column: str) -> bool:
        return any(cells[column] for _, cells in read_rows(table, "output", (column,)))

    if key("original_decision") in columns:
        if (corrections := read_corrections(table)) and store:
            with store.database.reading() as sql:
                corrections = [one for one in corrections if not labels.was_given(sql, *one[1:4])]
        yield from ["Import its corrections with `offermatch decisions MODEL --import`."] * bool(corrections)
    elif {"answer", key("candidate_id")} <= columns and is_filled("answer"):
        from offermatch.jobs.feeds.audit import read_replies

        if not (store and all(map(store.audits.has_answer, read_replies(table)))):
            yield "Import its answers with `offermatch audit MODEL --import`."
    elif {"mark", key("id_a")} <= columns and is_filled("mark"):
        yield "Give its marks to dedup with --marks."
    elif key("offers_hash") in columns:
        from offermatch.jobs.feeds.proposals import CHECK_COLUMN, PROPOSAL_COLUMNS, row_check

        for _, cells in read_rows(table, "output", (), PROPOSAL_COLUMNS):
            if row_check(cells) != cells[CHECK_COLUMN] and not (store and store.rows_of([cells["id"]])):
                yield "Add its corrected products with `offermatch add`."
