"""What differs between two records, in sentences: their conflicts, and the words that they do not share as written."""

from collections.abc import Iterator, Sequence

from offermatch._native import CitedConflict, CitedToken, Claim
from offermatch.model.reasons.quoting import Speaker
from offermatch.model.reasons.subject import Subject

_KINDS = {"code": "model code", "pack": "pack size", "word": "variant", "contrast": "variant", "marker": "variant"}
_MOST_EQUIVALENTS = 4


def differences(pair: Subject, conflicts_count: bool) -> Iterator[str]:
    """`conflicts_count` says that they lowered the score, so that even a doubtful one is worth naming."""
    offer, product = pair.offer, pair.product
    only_offer, only_product = offer.cited.missing, product.cited.missing
    for conflict in _worth_naming(pair.conflicts, conflicts_count):
        yield _conflict_in_words(conflict, offer, product)
        only_offer = _outside(conflict.offer, only_offer, offer)
        only_product = _outside(conflict.product, only_product, product)
    for speaker, tokens in ((offer, only_offer), (product, only_product)):
        if tokens:
            yield f'only {speaker.name} says "{speaker.quote(tokens)}"'
    if equivalents := pair.cited.equivalents[:_MOST_EQUIVALENTS]:
        yield ", ".join(
            dict.fromkeys(f"{offer.quote(one.offer)} is {product.quote(one.product)}" for one in equivalents)
        )
    if offer.cited.respelled and product.cited.respelled:
        yield f'"{offer.quote(offer.cited.respelled)}" is read as "{product.quote(product.cited.respelled)}"'


def _worth_naming(conflicts: Sequence[CitedConflict], conflicts_count: bool) -> list[CitedConflict]:
    """The first hard one of each kind, or else one other."""
    hard: dict[str, CitedConflict] = {}
    for one in conflicts:
        if one.hard:
            hard.setdefault(one.kind, one)
    # Two values of a measure say more than two unexplained numbers, whatever the trees made of them.
    return [*hard.values()] or [one for one in conflicts if conflicts_count or one.kind == "measure"][:1]


def _conflict_in_words(conflict: CitedConflict, offer: Speaker, product: Speaker) -> str:
    kind = conflict.kind
    mine, theirs = _stated(kind, conflict.offer, offer), _stated(kind, conflict.product, product)
    name = offer.name if mine else product.name
    if kind == "accessory":
        return f'{name} {"is" if conflict.hard else "may be"} an accessory: "{mine or theirs}"'
    if not mine or not theirs:
        return f'{_KINDS.get(kind, kind)} differs: only {name} says "{mine or theirs}"'
    return f"{_KINDS.get(kind, kind)} differs: {mine} against {theirs}"


def _stated(kind: str, claim: Claim, speaker: Speaker) -> str:
    """One side of a conflict, in that side's words."""
    if kind == "pack":
        return f"{claim.number:.0f}" if claim.number is not None else claim.value or "a single item"
    if not claim.value:
        return "new" if kind == "condition" else ""
    if kind == "number" and not claim.value[0].isalnum():  # its sign differs
        return claim.value
    return speaker.as_written(claim.spelled if kind in ("colour", "edition") and claim.spelled else claim.value)


def _outside(claim: Claim, tokens: list[CitedToken], speaker: Speaker) -> list[CitedToken]:
    """The tokens that a conflict has not named."""
    named, squeezed = speaker.squeeze(claim.value), speaker.cited.squeezed
    return [token for token in tokens if token.key != claim.value and squeezed[token.start : token.end] not in named]
