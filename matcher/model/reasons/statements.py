"""What else is true of a pair, in sentences. Each statement gives None for a pair that it does not hold for."""

import re
from collections.abc import Callable

from offermatch._native import CONDITION, CONTRAST, MARKER, NUMBERS
from offermatch.model.reasons.packing import Contributions
from offermatch.model.reasons.quoting import Speaker
from offermatch.model.reasons.subject import Subject

Statement = Callable[[Subject], str | None]

_AMOUNT_SHARE = 0.5  # an amount also counts among the words, and moves the score mostly there
_CLOSE_PRICE = 0.7  # the lower over the higher
_NOT_SIZES = NUMBERS, CONTRAST, MARKER, CONDITION
_NUMBER = re.compile(r"(?:(?<![^ (])[-+−–])?[0-9]+(?:[./][0-9]+)*")  # +1.50 is not 1.50, nor 1/2 12
_SIGNED_NAME = re.compile(r"(?<=[a-z])(?:\+\+|#)(?![0-9])")  # C is not C++, nor C#
# "180-day", "18yr", "x500", "2in1" and "firewall-1" have a code's shape, but name no model.
_WORD_AND_NUMBER = re.compile(
    r"[0-9]+(?:[a-z][aeiou][a-z]+|in1)|[0-9]{1,2}[a-z]{2}|x[0-9]+|(?:[a-z]{0,2}[aeiou]){3}[a-z]*[0-9]+"
)


def statements(moved: Contributions) -> list[tuple[float, Statement]]:
    """Each with how far its topic moved the score in its direction."""
    return [
        (moved.barcode, _same_barcode),
        (moved.words, _same_size),
        (moved.code, _same_code),
        (moved.amount + _AMOUNT_SHARE * max(moved.words, 0), _same_amount),
        (moved.words, _same_words),
        (-moved.words, _little_in_common),
        (moved.price, _close_price),
        (-moved.price, _other_price),
        (-moved.category, _other_category),
    ]


def _same_barcode(pair: Subject) -> str | None:
    return f"barcode {pair.product.record.gtin} agrees" if pair.cited.same_barcode else None


def _same_size(pair: Subject) -> str | None:
    for scale, value, words in pair.product.cited.scales:
        if not scale.startswith(_NOT_SIZES) and any(own[:2] == (scale, value) for own in pair.offer.cited.scales):
            return f"{'' if words.startswith('size') else 'size '}{pair.product.as_written(words)} agrees"
    return None


def _same_code(pair: Subject) -> str | None:
    code = pair.cited.code
    if not code or _is_size(code.offer, pair.offer) or _is_size(code.product, pair.product):
        return None
    if not code.has_leftover:
        speaker, longer = (
            (pair.offer, code.offer) if len(code.offer) > len(code.product) else (pair.product, code.product)
        )
        written = speaker.as_written(longer)
        if _WORD_AND_NUMBER.fullmatch(longer):
            return f'both say "{written}"'
        return f"{'number' if longer.isdecimal() else 'model code'} {written.rstrip('.')} agrees"
    if code.has_two_suffixes or pair.has_conflict("code"):
        return None
    kind = "number" if (code.offer + code.product).isdecimal() else "model code"
    return f"{kind} {pair.offer.as_written(code.offer)} is close to {pair.product.as_written(code.product)}"


def _is_size(code: str, speaker: Speaker) -> bool:
    """A tyre's 55R16 only looks like a code."""
    return any(code in speaker.squeeze(words) for _, _, words in speaker.cited.scales)


def _same_amount(pair: Subject) -> str | None:
    """Of a pack, the item's amount. Otherwise one that both give as it is, and an item's rather than a total."""
    amounts = pair.cited.amounts
    if not amounts or pair.has_conflict("amount"):
        return None
    if pair.cited.same_count and (item := min(amounts, key=lambda one: one.is_total)).items > 1:
        return f"amount {item.items} x {pair.product.as_written(item.text)} agrees"
    plainest = min(amounts, key=lambda one: (not one.is_exact, one.is_total))
    return f"amount {pair.product.as_written(plainest.text)} agrees"


def _same_words(pair: Subject) -> str | None:
    if _is_same_title(pair):
        return "the titles are the same"
    words = pair.product.quote_shared(pair.cited.shared, pair.offer)
    return f'both say "{words}"' if words else None


def _is_same_title(pair: Subject) -> bool:
    offer, product = pair.offer.cited, pair.product.cited
    if offer.squeezed != product.squeezed or not offer.squeezed or offer.missing or product.missing:
        return False
    if _SIGNED_NAME.findall(offer.text) != _SIGNED_NAME.findall(product.text):
        return False
    return not pair.conflicts and pair.cited.same_condition and _numbers(offer.text) == _numbers(product.text)


def _numbers(text: str) -> list[str]:
    return _NUMBER.findall(text.replace(",", "."))


def _little_in_common(pair: Subject) -> str | None:
    product = pair.product.cited
    return "the titles have little in common" if 2 * len(product.missing) > product.token_count else None


def _close_price(pair: Subject) -> str | None:
    mine, theirs = pair.offer.record.price, pair.product.record.price
    return f"price is close: {mine:.2f} against {theirs:.2f}" if mine and theirs and _is_close(mine, theirs) else None


def _other_price(pair: Subject) -> str | None:
    mine, theirs = pair.offer.record.price, pair.product.record.price
    return (
        f"price differs: {mine:.2f} against {theirs:.2f}" if mine and theirs and not _is_close(mine, theirs) else None
    )


def _is_close(price: float, other: float) -> bool:
    return _CLOSE_PRICE < price / other < 1 / _CLOSE_PRICE


def _other_category(pair: Subject) -> str | None:
    if not pair.cited.other_category:
        return None
    return f"category differs: {pair.offer.record.category} against {pair.product.record.category}"
