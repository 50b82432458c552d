"""Pairs that a person marked "same" or "different"."""

from collections import defaultdict, deque
from collections.abc import Iterable

from offermatch.core.errors import InputError
from offermatch.core.labels import Mark
from offermatch.io.reading import read_columns
from offermatch.io.sources import Source

MARK_COLUMNS = ("id_a", "id_b", "mark")
_MOST_LISTED = 20


def read_marks(source: Source) -> list[Mark]:
    """A row whose mark is empty has not been reviewed yet."""
    marks = []
    for place, (first, second, mark) in read_columns(source, "marks", MARK_COLUMNS):
        if mark and mark.casefold() not in ("same", "different"):
            raise InputError(f"{place}: the mark is '{mark}'. Write same or different, or leave it empty.")
        if mark and not (first and second):
            raise InputError(f"{place}: an id is empty. Fill in both id_a and id_b.")
        if mark:
            marks.append(Mark(first, second, mark.casefold() == "same", place))
    return marks


class Constraints:
    """What the marks imply. A record that has left the catalog still passes them on."""

    def __init__(self, marks: Iterable[Mark]) -> None:
        self.marks = list(marks)
        self._same: dict[str, list[Mark]] = defaultdict(list)
        for mark in self.marks:
            if mark.same:
                self._same[mark.first].append(mark)
                self._same[mark.second].append(mark)
        self.group: dict[str, str] = {}  # for each marked id, the first id that is marked the same as it
        for start in sorted({id_ for mark in self.marks for id_ in mark[:2]}):
            if start not in self.group:
                self.group.update(dict.fromkeys(self._reach(start), start))
        self.apart = [(self.group[mark.first], self.group[mark.second]) for mark in self.marks if not mark.same]
        self._refuse_contradictions()

    def _reach(self, start: str) -> dict[str, Mark | None]:
        """Every id that is the same as `start`, with the last mark on the shortest way there."""
        reached: dict[str, Mark | None] = {start: None}
        queue = deque([start])
        while queue:
            for mark in self._same[queue.popleft()]:
                for id_ in mark[:2]:
                    if id_ not in reached:
                        reached[id_] = mark
                        queue.append(id_)
        return reached

    def _refuse_contradictions(self) -> None:
        wrong = [mark for mark in self.marks if not mark.same and self.group[mark.first] == self.group[mark.second]]
        lines = []
        for mark in wrong[:_MOST_LISTED]:
            reached, at, chain = self._reach(mark.first), mark.second, []
            while step := reached[at]:
                chain.append(f"{step.first} = {step.second} ({step.place})")
                at = step.first if at == step.second else step.second
            because = ", ".join(reversed(chain)) or "they are one record"
            lines.append(f"  {mark.first} and {mark.second} are marked different ({mark.place}), but {because}")
        if len(wrong) > _MOST_LISTED:
            lines.append(f"  and {len(wrong) - _MOST_LISTED} more")
        if wrong:
            raise InputError("\n".join(["The marks contradict each other. Correct one mark in each line:", *lines]))
