"""Which of the things that are true of a pair are said, and in what order."""

from operator import itemgetter

from offermatch.core.records import Record
from offermatch.model.reasons.differences import differences
from offermatch.model.reasons.packing import Grounds, unpacked
from offermatch.model.reasons.quoting import Speaker
from offermatch.model.reasons.statements import statements
from offermatch.model.reasons.subject import Subject

_NOTABLE = 0.15  # log-odds
_MOST, _FEWEST_STATEMENTS = 4, 2


def worded(grounds: Grounds, one_record: Record, other_record: Record, by_id: bool = False) -> list[str]:
    """What differs, which a reviewer has to judge, and then the statements whose topics moved the score most.

    The records are the two that were compared, first the one in the offer's part. They are called "the offer" and "the
    product", unless they go `by_id`.
    """
    cited, moved = unpacked(grounds)
    offer = Speaker(one_record.id if by_id else "the offer", one_record, cited.offer)
    product = Speaker(other_record.id if by_id else "the product", other_record, cited.product)
    pair = Subject(cited, offer, product)
    said = list(dict.fromkeys(differences(pair, moved.conflict < -_NOTABLE)))
    most = max(_MOST, len(said) + _FEWEST_STATEMENTS)
    for weight, statement in sorted(statements(moved), key=itemgetter(0), reverse=True):
        if said and (weight <= _NOTABLE or len(said) == most):
            break
        if sentence := statement(pair):
            said.append(sentence)
    return said or ["the titles have nothing in common"]
