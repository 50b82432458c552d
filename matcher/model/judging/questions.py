"""What a judge is asked, and what it answers."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from offermatch.core.labels import key_of
from offermatch.core.records import Offer, Record, text_of
from offermatch.model.ranking.features import ODD_PRICE
from offermatch.runtime.parallel import batched

Chances = Sequence[float | None]  # for each candidate, that it is the record's product; None for no opinion

MOST_CANDIDATES = 3
# These were set by hand.
_LONGEST_TEXT = 400  # characters
_IN_A_REQUEST = 20  # questions; small models lose count in longer lists


class Question(NamedTuple):
    record: Record
    candidates: Sequence[Record]


Judge = Callable[[list[Question]], Sequence[Chances]]


def shown_text(record: Record) -> str:
    """All that `LLM` sends about a record, besides its price."""
    return text_of(record)[:_LONGEST_TEXT]


def record_key(record: Record) -> int:
    return key_of(shown_text(record))


def sellers_of(question: Question) -> tuple[str, ...]:
    """Whose text it holds."""
    return tuple(sorted({one.seller for one in (question.record, *question.candidates) if isinstance(one, Offer)}))


def shuffled(question: Question) -> tuple[Question, list[int]]:
    """In an order that hides the ranker's, and that is the same in every run. Also returns where each came from."""
    record, candidates = question
    order = sorted(range(len(candidates)), key=lambda n: key_of(shown_text(record) + shown_text(candidates[n])))
    return Question(record, [candidates[n] for n in order]), order


def question_key(question: Question) -> int:
    """A new price makes a new question only if it turns odd, or stops being odd."""
    record = question.record
    candidates = [(shown_text(one), _has_odd_price(record, one)) for one in question.candidates]
    return key_of(repr((sellers_of(question), shown_text(record), candidates)))


def _has_odd_price(record: Record, other: Record) -> bool:
    return bool(record.price and other.price and abs(math.log(record.price / other.price)) > ODD_PRICE)


def requests_of(questions: Sequence[Question]) -> Iterator[list[int]]:
    """Positions of questions that may be read together. No seller's text is ever beside another seller's question."""
    by_seller = defaultdict(list)
    for place, question in enumerate(questions):
        by_seller[sellers_of(question)].append(place)
    for places in by_seller.values():
        yield from batched(places, math.ceil(len(places) / math.ceil(len(places) / _IN_A_REQUEST)))


def likeness(first: Record, second: Record) -> float:
    """The share of their runs of three characters that two records have in common."""
    texts = (f"  {shown_text(record).casefold()} " for record in (first, second))
    one, other = ({text[start : start + 3] for start in range(len(text) - 2)} for text in texts)
    return len(one & other) / len(one | other)
