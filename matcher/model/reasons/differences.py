"""What differs between two records, in sentences: their conflicts, and the words that they do not share as written."""

import re
from collections.abc import Iterator, Sequence

from offermatch._native import CitedConflict, CitedToken, Claim
from offermatch.facts.variants import ACCESSORIES, ACCESSORY_NOUN
from offermatch.model.reasons.quoting import Speaker
from offermatch.model.reasons.readings import readings
from offermatch.model.reasons.subject import Subject
from offermatch.tokenizer import fold

_KINDS = {"code": "model code", "pack": "pack size", "word": "variant", "contrast": "variant", "marker": "variant"}
_MOST_EQUIVALENTS = 4
_COMPARABLE = 4  # measures that lie further apart are of different things, as a width and a thickness are
_NOMINAL = 1.06  # and closer ones are two names of one size, as 3/8 inch and 10 mm are
_FIGURES = re.compile("[0-9]+")


def differences(pair: Subject, conflicts_count: bool, pack_is_said: bool) -> Iterator[str]:
    """`conflicts_count` says that they lowered the score, so that even a doubtful one is worth naming."""
    offer, product = pair.offer, pair.product
    only_offer, only_product = offer.cited.missing, product.cited.missing
    for conflict in _worth_naming([one for one in pair.conflicts if _is_what_it_seems(one, pair)], conflicts_count):
        if not pack_is_said or conflict.kind == "barcode":  # the others are then about the count
            yield _conflict_in_words(conflict, pair)
        only_offer = _outside(conflict.offer, only_offer, offer)
        only_product = _outside(conflict.product, only_product, product)
    for speaker, tokens, other in ((offer, only_offer, product), (product, only_product, offer)):
        if words := speaker.quote_own(tokens, other):
            yield f'only {speaker.name} says "{words}"'
    quoted = ((offer.quote(one.offer), product.quote(one.product)) for one in pair.cited.equivalents)
    if same := [f"{mine} is {theirs}" for mine, theirs in dict.fromkeys(quoted) if _are_distinct(mine, theirs)]:
        yield ", ".join(same[:_MOST_EQUIVALENTS])
    quoted = ((offer.quote(mine), product.quote(theirs)) for mine, theirs in readings(offer.cited, product.cited))
    if read := [(mine, theirs) for mine, theirs in dict.fromkeys(quoted) if _are_distinct(mine, theirs)][
        :_MOST_EQUIVALENTS
    ]:
        yield ", ".join(f'"{mine}" {"as" if n else "is read as"} "{theirs}"' for n, (mine, theirs) in enumerate(read))


def _are_distinct(mine: str, theirs: str) -> bool:
    """Not if one side has the other's very words, whatever their accents."""
    words, others = set(fold(mine).split()), set(fold(theirs).split())
    return not (words <= others or others <= words)


def _is_what_it_seems(conflict: CitedConflict, pair: Subject) -> bool:
    """A doubtful conflict is evidence for the ranker, but its name may be false. Its words are then only quoted."""
    mine, theirs = conflict.offer, conflict.product
    if conflict.hard:
        return True
    if conflict.kind == "brand":  # any two first words
        return theirs.value in fold(pair.product.record.brand) and mine.value in fold(pair.offer.record.brand)
    if conflict.kind == "measure" and mine.number and theirs.number:
        return _NOMINAL < max(mine.number / theirs.number, theirs.number / mine.number) <= _COMPARABLE
    return conflict.kind != "pack" or bool(mine.value and theirs.value)


def _worth_naming(conflicts: Sequence[CitedConflict], conflicts_count: bool) -> list[CitedConflict]:
    """The first hard one of each kind, or else one other."""
    hard: dict[str, CitedConflict] = {}
    for one in conflicts:
        if one.hard:
            hard.setdefault(one.kind, one)
    # Two values of a measure say more than two unexplained numbers, whatever the trees made of them.
    return [*hard.values()] or [one for one in conflicts if conflicts_count or one.kind == "measure"][:1]


def _conflict_in_words(conflict: CitedConflict, pair: Subject) -> str:
    kind, offer, product = conflict.kind, pair.offer, pair.product
    mine, theirs = _stated(kind, conflict.offer, offer), _stated(kind, conflict.product, product)
    name = offer.name if mine else product.name
    if kind == "accessory":
        words = conflict.offer.value or conflict.product.value  # any words before a "for" may have raised it
        is_named = ACCESSORY_NOUN.search(words) or not ACCESSORIES.isdisjoint(words.split())
        return f'{name} {"is" if conflict.hard and is_named else "may be"} an accessory: "{mine or theirs}"'
    if kind == "brand" and not pair.cited.code and conflict.product.value not in fold(product.record.brand):
        kind = "brand or name"  # a title may as well begin with what the thing is
    if kind == "code" and not any(map(str.isalpha, mine + theirs)):
        kind = "number"
    if not mine or not theirs:
        return f'{_KINDS.get(kind, kind)} differs: only {name} says "{mine or theirs}"'
    return f"{_KINDS.get(kind, kind)} differs: {mine} against {theirs}"


def _stated(kind: str, claim: Claim, speaker: Speaker) -> str:
    """One side of a conflict, in that side's words."""
    if kind == "pack":
        if claim.number is not None:
            return f"{claim.number:.0f}"
        return figures[0] if (figures := _FIGURES.search(claim.value)) else claim.value or "a single item"
    if not claim.value:
        return "new" if kind == "condition" else ""
    if kind == "number" and not claim.value[0].isalnum():  # its sign differs
        return claim.value
    return speaker.as_written(claim.spelled if kind in ("colour", "edition") and claim.spelled else claim.value)


def _outside(claim: Claim, tokens: list[CitedToken], speaker: Speaker) -> list[CitedToken]:
    """The tokens that a conflict has not named."""
    named, squeezed = speaker.squeeze(claim.value), speaker.cited.squeezed
    return [token for token in tokens if token.key != claim.value and squeezed[token.start : token.end] not in named]
