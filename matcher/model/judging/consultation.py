"""One run's dealings with its judge: the exam, the limit, the requests, and the answers that are already known."""

import logging
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain, islice
from multiprocessing.pool import ThreadPool

import numpy as np

from offermatch.core.errors import InputError
from offermatch.model.judging.exam import FEWEST_DECOYS, Control, Standing, in_turn
from offermatch.model.judging.llm import LLM
from offermatch.model.judging.notebook import Notebook
from offermatch.model.judging.prompt import WRONG_CONTROL, BadReplyError, Prompt
from offermatch.model.judging.questions import (
    MOST_CANDIDATES,
    Chances,
    Judge,
    Question,
    question_key,
    requests_of,
    shuffled,
)
from offermatch.model.judging.report import JudgeReport
from offermatch.runtime.parallel import batched

_Reply = tuple[list[Question], Sequence[Chances] | str]  # a request, with its answers or why there are none

_LOG = logging.getLogger("offermatch")
# These were set by hand. The `judge` benchmark shows a change.
SHORTEST_EXAM, _LONGEST_EXAM = 40, 120  # controls, before the first answer is believed
_QUESTIONS_A_CONTROL, _LATER_QUESTIONS_A_CONTROL = 10, 50
_PLANNED_AT_ONCE = 2_000  # questions
_MOST_FAILURES = 8  # requests in a row, after which the judge is taken to be down
_GAVE_UP = "not sent, after too many failures in a row"


def check_limit(limit: int | None) -> None:
    if limit is not None and limit < 0:
        raise InputError(f"The limit of questions is {limit}, but must be 0 or more, such as 1000.")


class Consultation:
    def __init__(
        self,
        judge: Judge,
        limit: int | None,
        notebook: Notebook,
        tell: Callable[[str], object] = _LOG.info,
        progress: Callable[[int, int], None] | None = None,
    ) -> None:
        """`tell` is told beforehand what the run will take. `progress` may raise to stop it."""
        if not callable(judge):
            raise InputError('The judge must be a callable, such as offermatch.LLM("name", url="http://...").')
        check_limit(limit)
        self.notebook, self.report = notebook, JudgeReport()
        self._judge, self._llm = judge, judge if isinstance(judge, LLM) else None
        self._limit, self._tell, self._progress = limit, tell, progress or (lambda done, total: None)
        self._known: dict[int, Chances | None] = {}  # by key; None where the question got no answer
        self._spent: list[int] = []  # tokens
        self._done = self._planned = self._failures_in_a_row = 0
        self.earlier = notebook.standing(judge)
        if self._llm and limit != 0 and not notebook.knows(self._llm):
            self._llm.check(self._spent)

    def consult(self, controls: Sequence[Control], questions: Sequence[Question]) -> np.ndarray:
        """A row of chances for each question, with NaN for no opinion, and for all if the judge is not trusted.

        Both lists have the most useful first. Without controls, the judge's earlier standing counts.
        """
        report, chances = self.report, np.full((len(questions), MOST_CANDIDATES), np.nan)
        report.needed, report.standing = len(questions), self.earlier or Standing()
        can_examine = sum(one.kind == "decoy" for one in controls) >= FEWEST_DECOYS
        if not questions or not (can_examine or report.is_trusted):
            return chances
        size = min(max(len(questions) // _QUESTIONS_A_CONTROL, SHORTEST_EXAM), _LONGEST_EXAM) * can_examine
        size = size if self._limit is None else min(size, max(self._limit // 5, SHORTEST_EXAM // 2))
        decoys = np.cumsum([one.kind == "decoy" for one in controls])
        size = size and int(np.searchsorted(decoys, size // 2, "right"))  # people's answers come on top
        first, later = (
            controls[:size],
            controls[size : size + len(questions) // _LATER_QUESTIONS_A_CONTROL * can_examine],
        )

        def plan() -> Iterator[Question]:
            """The exam comes first, among as many real questions, so that a useless judge costs little."""
            real, further = iter(questions), iter(later)
            yield from chain([one.question for one in first], islice(real, len(first)))
            for some in batched(real, _LATER_QUESTIONS_A_CONTROL):
                yield from chain(some, (one.question for one in islice(further, 1)))

        self._look_up(plan())
        self._announce(plan())
        rounds = plan()
        if first:
            exam = list(self._affordable(islice(rounds, 2 * len(first))))
            self._ask(in_turn(exam[: len(first)], exam[len(first) :]))
            self._examine(controls)
        # A judge that has opinions, but on too few of those controls, is examined by the later ones.
        is_unknown = report.standing.trust == "unexamined" and any(any(one or ()) for one in self._known.values())
        if is_unknown or report.standing.trust in ("trusted", "undecided"):
            for some in batched(self._affordable(rounds), _PLANNED_AT_ONCE):
                self._ask(some)
            self._examine(controls)
        report.tokens = sum(self._spent)
        for place, question in enumerate(questions if report.is_trusted else ()):
            chances[place, : len(question.candidates)] = np.array(self._answer(question), float)
        return chances

    def keep_standing(self) -> None:
        """One seller's titles can make a good judge fail. It is then not condemned, but examined anew."""
        report = self.report
        if report.is_examined_now and report.standing != self.earlier:
            has_fallen = self.earlier and self.earlier.trust == "trusted" and not report.is_trusted
            self.notebook.keep_standing(self._judge, None if has_fallen else report.standing)

    def _examine(self, controls: Iterable[Control]) -> None:
        standing = Standing.of((one, self._answer(one.question)) for one in controls)
        if standing.trust != "unexamined":
            self.report.standing, self.report.is_examined_now = standing, True

    def _answer(self, question: Question) -> Chances:
        shown, order = shuffled(question)
        found = self._known.get(question_key(shown)) or [None] * len(order)
        return [found[order.index(place)] for place in range(len(order))]

    def _look_up(self, questions: Iterable[Question]) -> None:
        for some in batched(questions, _PLANNED_AT_ONCE) if self._llm else ():
            assert self._llm
            self._known |= self.notebook.answers(self._llm, {question_key(shuffled(one)[0]) for one in some})
        self.report.remembered = len(self._known)

    def _new(self, questions: Iterable[Question]) -> Iterator[Question]:
        """As they are shown, and each once."""
        seen = set()
        for shown, _ in map(shuffled, questions):
            if (key := question_key(shown)) not in self._known and key not in seen:
                seen.add(key)
                yield shown

    def _affordable(self, questions: Iterable[Question]) -> Iterator[Question]:
        return islice(self._new(questions), self._planned - self._done)

    def _announce(self, questions: Iterable[Question]) -> None:
        new, tokens = self._new(questions), 0
        for some in batched(islice(new, self._limit), _PLANNED_AT_ONCE):
            self._planned += len(some)
            tokens += sum(Prompt([some[n] for n in request]).tokens for request in requests_of(some))
        self.report.beyond_limit = sum(1 for _ in new)
        if self._planned:
            self._tell(
                f"Asking the judge up to {self._planned:,} questions, of about {_rounded(tokens):,} tokens in all."
            )

    def _ask(self, questions: Sequence[Question]) -> None:
        if questions and self._llm:
            self._llm.check(self._spent)
        if questions:
            self._progress(self._done, self._planned)
        report, requests = self.report, [[questions[n] for n in request] for request in requests_of(questions)]
        with closing(self._replies(requests)) as replies:
            for request, answers in replies:
                self._done += len(request)
                report.asked += len(request) * (answers != _GAVE_UP)
                if isinstance(answers, str):
                    report.failures[answers] += len(request)
                    self._known |= dict.fromkeys(map(question_key, request))
                else:
                    self._known |= zip(map(question_key, request), answers, strict=True)
                    if self._llm and not self.notebook.keep_answers(self._llm, zip(request, answers, strict=True)):
                        report.is_forgotten = True
                self._progress(self._done, self._planned)

    def _replies(self, requests: Sequence[list[Question]]) -> Generator[_Reply, None, None]:
        """A user's callable may not be safe under threads, so only an `LLM` gets several requests at once."""
        if not self._llm or len(requests) < 2:
            yield from map(self._reply, requests)
            return
        with ThreadPool(self._llm.at_once) as pool:  # its threads do not hold up a program that is interrupted
            yield from pool.imap_unordered(self._reply, requests)

    def _reply(self, request: list[Question]) -> _Reply:
        if self._failures_in_a_row >= _MOST_FAILURES:
            return request, _GAVE_UP
        try:
            answers = self._llm.request(request, self._spent) if self._llm else _called(self._judge, request)
        except BadReplyError as error:
            self._failures_in_a_row += str(error) != WRONG_CONTROL  # which one seller's titles can cause
            return request, str(error)
        self._failures_in_a_row = 0
        return request, answers


@contextmanager
def consulting(
    judge: Judge | None, limit: int | None, notebook: Notebook, progress: Callable[[int, int], None] | None = None
) -> Iterator[Consultation | None]:
    """For callers that print no summary: what went wrong is logged when the block ends."""
    consultation = None if judge is None else Consultation(judge, limit, notebook, progress=progress)
    yield consultation
    for line in consultation.report.warnings() if consultation else ():
        _LOG.warning("%s", line)


def _called(judge: Judge, request: list[Question]) -> list[Chances]:
    try:
        answers = [[None if one is None else float(one) for one in chances] for chances in judge(list(request))]
    except Exception as error:  # a user's judge may fail in any way, and matching goes on without it
        _LOG.debug("The judge failed.", exc_info=True)
        raise BadReplyError(f"it raised {type(error).__name__}") from error
    is_complete = list(map(len, answers)) == [len(one.candidates) for one in request]
    if not is_complete or not all(one is None or 0 <= one <= 1 for chances in answers for one in chances):
        raise BadReplyError("a reply that is not one probability from 0 to 1 for each candidate")
    return list(answers)


def _rounded(count: int) -> int:
    return int(float(f"{count:.2g}"))
