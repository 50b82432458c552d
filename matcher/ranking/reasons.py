"""Evidence to sentences that a person can check."""

from collections.abc import Iterator, Mapping

from offermatch.facts.profile import Atom, Kind, Profile, squeeze
from offermatch.facts.quantities import restates
from offermatch.facts.units import AMOUNTS, COUNT
from offermatch.ranking.alignment import FOUND
from offermatch.ranking.conflicts import Conflict
from offermatch.ranking.pair import Pair, Side
from offermatch.ranking.vocabulary import Vocabulary

_MOST_REASONS = 4
_MOST_WORDS = 4
_NOTABLE = 0.15  # in log-odds
_NAMES = {"code": "model code", "word": "variant", "pack": "pack size"}


def reasons(
    pair: Pair,
    conflicts: list[Conflict],
    influence: Mapping[str, float],
    vocabulary: Vocabulary,
    sides: tuple[str, str] = ("the offer", "the product"),
) -> list[str]:
    """The statements whose topics moved the score most, in that order. A plain conflict is always given."""
    statements = [(influence[topic] * sign, text) for topic, sign, text in _statements(pair, vocabulary, sides)]
    statements += [(-influence["conflict"], _conflict(one, pair, sides)) for one in conflicts if not one.plain][:1]
    statements.sort(key=lambda statement: -statement[0])
    barring = list({one.kind: _conflict(one, pair, sides) for one in reversed(conflicts) if one.plain}.values())
    chosen = [text for moved, text in statements if moved > _NOTABLE and not (barring and text.startswith("only"))]
    chosen = chosen[: max(_MOST_REASONS - len(barring), 1)] + barring
    return list(dict.fromkeys(chosen)) or [statements[0][1] if statements else "the titles have nothing in common"]


def _statements(pair: Pair, vocabulary: Vocabulary, sides: tuple[str, str]) -> Iterator[tuple[str, int, str]]:
    """What is true of the pair: a topic, whether it speaks for (1) or against (-1), and the words for it."""
    offer, product = pair.offer.profile, pair.product.profile
    if not offer.barcodes.isdisjoint(product.barcodes):
        yield "barcode", 1, f"barcode {product.record.gtin} agrees"
    code = pair.code
    if code and code.length > 3:
        mine, theirs = _as_written(offer, code.first.text), _as_written(product, code.second.text)
        if not code.leftover:
            yield "code", 1, f"model code {max(theirs, mine, key=lambda text: len(squeeze(text)))} agrees"
        elif not (code.first_suffix and code.second_suffix):
            yield "code", 1, f"model code {mine} is close to {theirs}"
    amounts = [one for one in product.quantities if one.dimension in AMOUNTS and restates(one, offer.quantities)]
    if amounts:
        counted = any(one.dimension == COUNT and restates(one, offer.quantities) for one in product.quantities)
        pack = f"{amounts[0].count} x " if counted and amounts[0].count > 1 else ""
        yield "amount", 1, f"amount {pack}{_as_written(product, squeeze(amounts[0].text), amounts[0].text)} agrees"
    shared = [
        atom
        for atom, quality in zip(product.atoms, pair.product.qualities, strict=True)
        if quality >= FOUND and atom.kind < Kind.MEASURE
    ]
    if offer.squeezed == product.squeezed:
        yield "words", 1, "the titles are the same"
    elif shared:
        yield "words", 1, f"both say {_quoted(product, shared, vocabulary)}"
    if 2 * len(pair.product.missing) > len(product.atoms):
        yield "words", -1, "the titles have little in common"
    for side, name in zip((pair.offer, pair.product), sides, strict=True):
        if side.missing:
            yield _topic(side), -1, f"only {name} says {_quoted(side.profile, side.missing, vocabulary)}"
    if offer.record.price and product.record.price:
        prices = f"{offer.record.price:.2f} against {product.record.price:.2f}"
        is_close = 0.7 < offer.record.price / product.record.price < 1 / 0.7
        yield ("price", 1, f"price is close: {prices}") if is_close else ("price", -1, f"price differs: {prices}")
    if offer.category and product.category and offer.category.isdisjoint(product.category):
        yield "category", -1, f"category differs: {offer.record.category} against {product.record.category}"


def _topic(side: Side) -> str:
    return "code" if all(atom.kind == Kind.CODE for atom in side.missing) else "missing"


def _conflict(conflict: Conflict, pair: Pair, sides: tuple[str, str]) -> str:
    mine = _as_written(pair.offer.profile, squeeze(conflict.offer), conflict.offer)
    theirs = _as_written(pair.product.profile, squeeze(conflict.product), conflict.product)
    if conflict.kind == "accessory":
        name, what = (sides[0], mine) if mine else (sides[1], theirs)
        return f'{name} {"is" if conflict.plain else "may be"} an accessory: "{what}"'
    return f"{_NAMES.get(conflict.kind, conflict.kind)} differs: {mine or 'none'} against {theirs or 'none'}"


def _quoted(profile: Profile, atoms: list[Atom], vocabulary: Vocabulary) -> str:
    """The rarest of these atoms' words, in the order of the title."""
    spans: list[list[int]] = []
    rarity = []
    for atom in atoms:
        whole = [other for other in profile.atoms if other.token == atom.token]
        if spans and (spans[-1][1] > whole[0].start or (atom.kind == Kind.GLYPH and spans[-1][1] == atom.start)):
            spans[-1][1] = whole[-1].end
        else:
            spans.append([whole[0].start, whole[-1].end])
            rarity.append(vocabulary.stats(atom.key).rarity)
    rarest = sorted(sorted(range(len(spans)), key=lambda row: -rarity[row])[:_MOST_WORDS])
    words = dict.fromkeys(_as_written(profile, profile.squeezed[slice(*spans[row])]) for row in rarest)
    return f'"{" ".join(words)}"'


def _as_written(profile: Profile, squeezed: str, otherwise: str | None = None) -> str:
    """The words of the title that squeeze to this, with their own capitals and accents."""
    words = profile.written
    for start in range(len(words)) if squeezed else ():
        joined = ""
        for end in range(start, len(words)):
            joined += words[end][1]
            if joined == squeezed:
                return " ".join(word for word, _ in words[start : end + 1]).strip(",;:!()[]")
            if not joined or not squeezed.startswith(joined):
                break
    return squeezed if otherwise is None else otherwise
