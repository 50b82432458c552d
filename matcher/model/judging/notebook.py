"""What is remembered about judges. This notebook lasts as long as the process; store/judges.py has one on disk."""

from collections import deque
from collections.abc import Collection, Iterable

from offermatch.core.records import Offer
from offermatch.model.judging.exam import Control, Standing
from offermatch.model.judging.llm import LLM
from offermatch.model.judging.questions import Chances, Judge, Question

_JUDGES_REMEMBERED = 16


class Notebook:
    def __init__(self) -> None:
        self._standings: deque[tuple[Judge, Standing | None]] = deque(maxlen=_JUDGES_REMEMBERED)

    def standing(self, judge: Judge) -> Standing | None:
        """From its last exam. A plain callable has no name, so it is known only as that very object."""
        return next((standing for known, standing in list(self._standings) if known == judge), None)

    def keep_standing(self, judge: Judge, standing: Standing | None) -> None:
        self._standings.appendleft((judge, standing))

    def knows(self, judge: LLM) -> bool:
        return False

    def answers(self, judge: LLM, keys: Collection[int]) -> dict[int, Chances]:
        return {}

    def keep_answers(self, judge: LLM, answered: Iterable[tuple[Question, Chances]]) -> bool:
        """Whether they will outlast the run."""
        return False

    def peoples_answers(self) -> list[Control]:
        return []

    def matched_offers(self, count: int) -> list[Offer]:
        """Of the stored feeds, for an exam that a short file has too few controls for."""
        return []
