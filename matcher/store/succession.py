"""What a retrained model takes over from the one before it, and how it gives way to that one again."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from offermatch.core.errors import InputError, ModelError, Remedy
from offermatch.core.records import ConfirmedOffer
from offermatch.store import directory, journal, undoing
from offermatch.store.database import DATABASE, Database, Version
from offermatch.store.store import Store


class Retraining(NamedTuple):
    """As the list of changes has it."""

    summary: str
    earlier: str  # the name of the folder that keeps what the old model had learned
    further: Sequence[ConfirmedOffer]  # the matches that it was given

    def record(self, store: Store) -> range:
        """Returns the numbers of those matches."""
        with journal.changing(store.database, "retraining") as (_, steps):
            steps.summary, numbers = self.summary, store.add_matches(self.further)
            steps.add("earlier", self.earlier)
            steps.extend("labels", numbers)
        return numbers


class Inheritance(NamedTuple):
    """Where a retrained model's database came from, so that it can be saved with all of that one's later changes."""

    path: Path
    copied_at: Version
    retraining: Retraining
    ready_at: Version
    shortcomings: Sequence[str]  # where it is worse than the old model

    def check(self, force: bool) -> None:
        if self.shortcomings and not force:
            raise ModelError(
                f"stays as it is, since the new model is worse: {'; '.join(self.shortcomings)}.",
                Remedy("Give --force to replace it all the same, or save the new one elsewhere."),
                path=self.path,
            )

    def catch_up(self, own: Database, old: Database, folder: Path) -> None:
        if own.version() != self.ready_at or not old.has_passed(self.copied_at):
            raise ModelError(
                f"{self.path} has changed since it was retrained, and so has the new model. Choose another path."
            )
        old.copy(folder / DATABASE)
        self.retraining.record(Store(Database(folder / DATABASE)))

    def catch_up_if_possible(self, own: Database, folder: Path) -> None:
        """For another path. The old model stays, so nothing is lost where it cannot be done."""
        try:
            old = Database(self.path / DATABASE)
            is_behind = old.version() != self.copied_at and old.has_passed(self.copied_at)
        except ModelError:  # it has gone
            return
        if is_behind and own.version() == self.ready_at:
            self.catch_up(own, old, folder)


def copy_earlier(source: Path, target: Path, database: Database) -> None:
    """Of the models that retraining replaced, those that can still be brought back."""
    with database.reading() as sql:
        open_ = (one for one in journal.entries(sql) if (one.kind, one.state) == ("retraining", "can be undone"))
        names = {name for one in open_ for name in journal.items(sql, one.number, "earlier")}
    for folder in source.glob(f"{directory.EARLIER}/*"):
        if folder.name in names:
            shutil.copytree(folder, target / directory.EARLIER / folder.name)


def undo_change(store: Store, number: int) -> undoing.Undone:
    """A retraining is undone by replacing the directory, so whoever has the model open must load it again."""
    with store.database.reading() as sql:
        is_retraining = undoing.undoable(sql, number).kind == "retraining"
        names = list(journal.items(sql, number, "earlier"))
    if not is_retraining:
        return store.undo_change(number)
    path, undone = store.database.file.parent, list[undoing.Undone]()
    kept = [folder for folder in path.glob(f"{directory.EARLIER}/*") if folder.name in names]
    if not kept or not (path / directory.MANIFEST).exists():
        raise InputError(f"Change {number} cannot be undone, since {path} does not hold the earlier model.")

    def with_all_changes(current: Database, folder: Path) -> None:
        current.copy(folder / DATABASE)
        undone.append((copy := Store(Database(folder / DATABASE))).undo_change(number))
        copy_earlier(path, folder, copy.database)

    with directory.writing(path, catch_up=with_all_changes) as folder:
        shutil.copytree(kept[0], folder, dirs_exist_ok=True)
    return undone[0]
