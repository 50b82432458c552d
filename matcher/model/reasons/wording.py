"""Which of the things that are true of a pair are said, and in what order."""

from collections.abc import Sequence
from operator import itemgetter

from offermatch.core.records import Record
from offermatch.model.reasons.differences import differences
from offermatch.model.reasons.packing import Grounds, unpacked
from offermatch.model.reasons.quoting import Speaker
from offermatch.model.reasons.statements import statements
from offermatch.model.reasons.subject import Subject

_NOTABLE = 0.15  # log-odds
_MOST, _FEWEST_STATEMENTS = 4, 2
_SEVERAL = " of this product"


def worded(
    grounds: Grounds, one_record: Record, other_record: Record, by_id: bool = False, full_title: str = ""
) -> list[str]:
    """What differs, which a reviewer has to judge, and then the statements whose topics moved the score most.

    The records are the two that were compared, first the one in the offer's part. They are called "the offer" and "the
    product", unless they go `by_id`. `full_title` is the offer's, with any boilerplate that was not compared.
    """
    cited, moved = unpacked(grounds)
    offer = Speaker(one_record.id if by_id else "the offer", one_record, cited.offer, full_title)
    product = Speaker(other_record.id if by_id else "the product", other_record, cited.product)
    pair = Subject(cited, offer, product)
    is_several = cited.quantity > 1 and not by_id and not is_priced_as_one(one_record, other_record, cited.quantity)
    said = several(cited.quantity) * is_several
    said += dict.fromkeys(differences(pair, moved.conflict < -_NOTABLE, is_several))
    most = max(_MOST, len(said) + _FEWEST_STATEMENTS)
    for weight, statement in sorted(statements(moved), key=itemgetter(0), reverse=True):
        if said and (weight <= _NOTABLE or len(said) == most):
            break
        if (sentence := statement(pair)) and sentence not in said:
            said.append(sentence)
    return said or ["the titles have nothing in common"]


def is_priced_as_one(offer: Record, product: Record, quantity: int) -> bool:
    """The product is then probably such a pack itself, and does not say so."""
    if not (offer.price and product.price) or len({offer.currency, product.currency} - {""}) > 1:
        return False
    return (offer.price / product.price) ** 2 < quantity


def several(quantity: int) -> list[str]:
    return [f"{quantity}{_SEVERAL}"] * (quantity > 1)


def quantity_in(reasons: Sequence[str]) -> int:
    """How many of the product these reasons say that the offer is."""
    number = reasons[0].removesuffix(_SEVERAL) if reasons and reasons[0].endswith(_SEVERAL) else ""
    return int(number) if number.isdecimal() else 1
