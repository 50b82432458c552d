"""A model's changes and sellers, as tables and in a few lines."""

import shutil

from offermatch.io.frames import Rows
from offermatch.io.values import printable, text
from offermatch.store import sellers
from offermatch.store.directory import INDEXES
from offermatch.store.scores import forget_scores
from offermatch.store.store import Store
from offermatch.store.undoing import Undone

CHANGE_COLUMNS = ("number", "made_at", "kind", "summary", "state")
_NAMED = 10


def change_rows(store: Store) -> Rows:
    """Oldest first."""
    return Rows(CHANGE_COLUMNS, ((str(one.number), *one[1:5]) for one in store.changes()), ["number"])


def seller_rows(store: Store) -> Rows:
    return Rows(
        sellers.Seller._fields, (list(map(text, one)) for one in store.sellers()), ["offers", "decisions", "tax"]
    )


def undone_summary(undone: Undone) -> list[str]:
    change, later = undone.change, undone.later_changes
    lines = [printable(f"Took back change {change.number} ({change.kind}). {change.summary}")]
    if later:
        listed = ", ".join(map(str, later[:_NAMED])) + ", and so on" * (len(later) > _NAMED)
        lines.append(f"These later changes stay whole: {listed}.")
    if undone.later_decisions:
        lines.append(f"People's later decisions stay too: {undone.later_decisions:,}.")
    return lines


def erase_seller(store: Store, seller: str) -> sellers.Erased:
    version = store.database.version()
    try:
        return sellers.erase(store.database, text(seller))
    finally:
        if not store.database.has_passed(version):  # the indexes hold words of theirs
            shutil.rmtree(store.database.file.with_name(INDEXES), ignore_errors=True)
        if store.database.version() != version:  # and so do the scores, also of other sellers' offers
            forget_scores(store.database.file.parent)


def erased_summary(erased: sellers.Erased) -> list[str]:
    return [
        printable(
            f"Erased {sellers.in_words([erased.seller])}: {erased.offers:,} offers, {erased.decisions:,} decisions, "
            "the history and a judge's answers. This is final, and cannot be undone."
        ),
        "What stays: the products that you accepted from their offers, what training has learned, and your backups.",
    ]
