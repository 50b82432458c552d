"""Evidence to sentences that a person can check."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import islice

from offermatch._native import AMOUNTS, CONDITION, CONTRAST, COUNT, FOUND, MARKER, NUMBERS, Kind, restates, same_value
from offermatch.facts.parsing import ParsedRecord, squeeze
from offermatch.facts.tokens import Token
from offermatch.facts.variants import COLOURS
from offermatch.ranking.pair import Conflict, Pair, Side

_NUMBER = re.compile(r"(?:(?<![^ (])[-+−–])?[0-9]+(?:[./][0-9]+)*")
_MOST_REASONS = 4
_MOST_WORDS = 6
_MOST_BRIDGES = 4
_NOTABLE = 0.15  # in log-odds
_AMOUNT_SHARE = 0.5  # an amount also counts among the words that agree, and moves the score mostly there
_NAMES = {"code": "model code", "word": "variant", "pack": "pack size", "contrast": "variant", "marker": "variant"}
_VAGUE_KINDS = ("word", "number", "code")  # found by place alone, so another kind may name the difference better

Bridge = tuple[list[Token], list[Token]]  # the offer's words, and the product's that they stand for
Wording = str | Callable[[], str]  # a costly statement is put into words only if it is chosen


def reasons(
    pair: Pair, contributions: Mapping[str, float], sides: tuple[str, str] = ("the offer", "the product")
) -> list[str]:
    """What differs, and then the statements whose topics moved the score most.

    Hard conflicts and unexplained words are always given, since they are what a reviewer has to judge.
    """
    moves = {**contributions, "amount": contributions["amount"] + _AMOUNT_SHARE * max(contributions["words"], 0)}
    conflicts = _distinct(pair.conflicts)
    hard = [one for one in conflicts if one.hard]
    named = [one for number, one in enumerate(hard) if all(one.kind != earlier.kind for earlier in hard[:number])]
    if not hard:  # two values of a measure say more than two unexplained numbers, whatever the trees made of them
        named = [one for one in conflicts if moves["conflict"] < -_NOTABLE or one.kind == "measure"][:1]
    differences = [_conflict(one, pair, sides) for one in named]
    for side, name, stated in zip((pair.offer, pair.product), sides, ("offer", "product"), strict=True):
        if unexplained := _unexplained(side, [getattr(one, stated) for one in named]):
            differences.append(_quoted(f"only {name} says", side, unexplained))
    bridges = _bridges(pair)
    differences += [*_bridged(pair, bridges), *_respelled(pair, bridges)]
    statements = [(moves[topic] * sign, text) for topic, sign, text in _statements(pair, conflicts, bridges)]
    statements.sort(key=lambda statement: -statement[0])
    notable = (_worded(text) for moved, text in statements if moved > _NOTABLE)
    chosen = list(dict.fromkeys([*differences, *islice(notable, max(_MOST_REASONS - len(differences), 2))]))
    return chosen or [_worded(statements[0][1]) if statements else "the titles have nothing in common"]


def _unexplained(side: Side, named: list[str]) -> list[Token]:
    """The missing tokens, but for those that a conflict has named."""
    if not any(named):
        return side.missing
    said, squeezed = list(map(squeeze, named)), side.parsed.squeezed
    return [
        token
        for token in side.missing
        if token.key not in named and not any(squeezed[token.start : token.end] in words for words in said)
    ]


def _worded(text: Wording) -> str:
    return text if isinstance(text, str) else text()


def _distinct(conflicts: list[Conflict]) -> list[Conflict]:
    """Each difference once, under the kind that says most about it."""
    kept: list[Conflict] = []
    for one in sorted(conflicts, key=lambda one: (not one.hard, one.kind in _VAGUE_KINDS)):
        mine, theirs = squeeze(one.offer), squeeze(one.product)
        is_repeat = any(_repeats(mine, other.offer) and _repeats(theirs, other.product) for other in kept)
        if not is_repeat or one.kind == "condition":
            kept.append(one)
    return kept


def _repeats(squeezed: str, said: str) -> bool:
    return squeezed in squeeze(said) or COLOURS.get(squeezed) == said


def _statements(pair: Pair, conflicts: list[Conflict], bridges: list[Bridge]) -> Iterator[tuple[str, int, Wording]]:
    """What is true of the pair: a topic, whether it speaks for (1) or against (-1), and the words for it."""
    offer, product = pair.offer.parsed, pair.product.parsed
    if not offer.barcodes.isdisjoint(product.barcodes):
        yield "barcode", 1, f"barcode {product.record.gtin} agrees"
    sizes = [
        words
        for scale, values in product.scales.items()
        for value, words in values.items()
        if value in offer.scales.get(scale, ()) and not scale.startswith((NUMBERS, CONTRAST, MARKER, CONDITION))
    ]
    if sizes:
        size = _as_written(product, squeeze(sizes[0]), sizes[0])
        yield "words", 1, f"{size} agrees" if sizes[0].startswith("size") else f"size {size} agrees"
    code = pair.code
    is_code = code is not None and code.length > 3 and not _is_scale_value(code.first.text, offer)
    if code and is_code and not _is_scale_value(code.second.text, product):
        mine, theirs = _as_written(offer, code.first.text), _as_written(product, code.second.text)
        if not code.leftover:
            yield "code", 1, f"model code {max(theirs, mine, key=lambda text: len(squeeze(text)))} agrees"
        elif not code.both_have_suffixes and all(one.kind != "code" for one in conflicts):
            yield "code", 1, f"model code {mine} is close to {theirs}"
    amounts = [one for one in product.quantities if one.dimension in AMOUNTS and restates(one, offer.quantities)]
    if amounts and all(one.kind != "amount" for one in conflicts):
        amounts.sort(key=lambda amount: amount.total)
        counted = any(one.dimension == COUNT and restates(one, offer.quantities) for one in product.quantities)
        pack = f"{amounts[0].count} x " if counted and amounts[0].count > 1 else ""
        if not pack:
            amounts.sort(key=lambda amount: not any(same_value(amount, other) for other in offer.quantities))
        yield "amount", 1, f"amount {pack}{_as_written(product, squeeze(amounts[0].text), amounts[0].text)} agrees"
    # Long codes have a statement of their own, and half of a code is not shared.
    left_out = {token.compound for token in pair.product.missing if token.kind == Kind.CODE}
    if code and code.length > 3:
        left_out |= {token.compound for token in product.tokens if code.second.start <= token.start < code.second.end}
    left_out |= {token.compound for _, theirs in bridges for token in theirs}
    shared = [
        token
        for token, quality in zip(product.tokens, pair.product.qualities, strict=True)
        if quality == 1 and token.kind != Kind.MEASURE and token.compound not in left_out
    ]
    is_whole = not (pair.offer.missing or pair.product.missing or conflicts) and offer.condition == product.condition
    if offer.squeezed and offer.squeezed == product.squeezed and is_whole and _numbers(offer) == _numbers(product):
        yield "words", 1, "the titles are the same"
    elif shared:
        yield "words", 1, partial(_quoted, "both say", pair.product, shared)
    if 2 * len(pair.product.missing) > len(product.tokens):
        yield "words", -1, "the titles have little in common"
    if offer.record.price and product.record.price:
        prices = f"{offer.record.price:.2f} against {product.record.price:.2f}"
        is_close = 0.7 < offer.record.price / product.record.price < 1 / 0.7
        yield ("price", 1, f"price is close: {prices}") if is_close else ("price", -1, f"price differs: {prices}")
    if offer.category and product.category and offer.category.isdisjoint(product.category):
        yield "category", -1, f"category differs: {offer.record.category} against {product.record.category}"


def _is_scale_value(code: str, parsed: ParsedRecord) -> bool:
    """The 55R16 of a tyre's size only looks like a model code."""
    return any(code in squeeze(words) for values in parsed.scales.values() for words in values.values())


def _numbers(parsed: ParsedRecord) -> list[str]:
    """With their signs and separators: +1.50 is not 1.50, nor 1/2 12."""
    return _NUMBER.findall(parsed.text.replace(",", "."))


def _bridges(pair: Pair) -> list[Bridge]:
    """By sound, by the dictionary or by the glossary. Overlapping runs for one word of the product are joined."""
    offer, product = pair.offer.parsed, pair.product.parsed
    rows: dict[tuple[int, int], set[int]] = {}
    for first, last, *theirs in pair.bridges:
        if pair.offer.qualities[first] >= FOUND and pair.product.qualities[theirs[0]] >= FOUND:
            rows.setdefault((theirs[0], theirs[1]), set()).update(range(first, last + 1))
    joined: dict[tuple[int, ...], list[Token]] = {}
    for (first, last), mine in sorted(rows.items()):
        joined.setdefault(tuple(sorted(mine)), []).extend(product.tokens[first : last + 1])
    bridges = [([offer.tokens[row] for row in mine], theirs) for mine, theirs in joined.items()]
    if not (offer.text.isascii() and product.text.isascii()):
        bridges += _in_two_scripts(offer, product)
    return bridges


def _in_two_scripts(offer: ParsedRecord, product: ParsedRecord) -> Iterator[Bridge]:
    """Words that have one key, which only one of the two writes in Latin letters."""
    for key in dict.fromkeys(token.key for token in offer.tokens if token.kind == Kind.WORD):
        mine, theirs = ([token for token in parsed.tokens if token.key == key] for parsed in (offer, product))
        if theirs and offer.squeezed[mine[0].start].isascii() != product.squeezed[theirs[0].start].isascii():
            yield mine, theirs


def _bridged(pair: Pair, bridges: list[Bridge]) -> Iterator[str]:
    said = (f"{_words(pair.offer, mine)} is {_words(pair.product, theirs)}" for mine, theirs in bridges)
    if bridges:
        yield ", ".join(dict.fromkeys(islice(said, _MOST_BRIDGES)))


def _respelled(pair: Pair, bridges: list[Bridge]) -> Iterator[str]:
    """Other words that count as the same though they are spelled otherwise, where each side has some."""

    def near(side: Side, bridged: list[Token]) -> list[Token]:
        tokens = zip(side.parsed.tokens, side.qualities, strict=True)
        return [one for one, quality in tokens if FOUND <= quality < 1 and one.kind == Kind.WORD and one not in bridged]

    mine = near(pair.offer, [token for tokens, _ in bridges for token in tokens])
    if mine and (theirs := near(pair.product, [token for _, tokens in bridges for token in tokens])):
        yield f'"{_words(pair.offer, mine)}" is read as "{_words(pair.product, theirs)}"'


def _conflict(conflict: Conflict, pair: Pair, sides: tuple[str, str]) -> str:
    mine = _stated(pair.offer.parsed, conflict.offer, conflict.kind)
    theirs = _stated(pair.product.parsed, conflict.product, conflict.kind)
    if conflict.kind == "accessory":
        name, what = (sides[0], mine) if mine else (sides[1], theirs)
        return f'{name} {"is" if conflict.hard else "may be"} an accessory: "{what}"'
    if conflict.kind == "condition":
        mine, theirs = mine or "new", theirs or "new"
    if conflict.kind == "pack":
        mine, theirs = mine or "a single item", theirs or "a single item"
    kind = _NAMES.get(conflict.kind, conflict.kind)
    if not mine or not theirs:
        return f'{kind} differs: only {sides[0] if mine else sides[1]} says "{mine or theirs}"'
    return f"{kind} differs: {mine} against {theirs}"


def _stated(parsed: ParsedRecord, value: str, kind: str) -> str:
    """One side of a conflict, in that side's words."""
    if kind == "pack":
        return next((f"{one.value:.0f}" for one in parsed.quantities if one.text == value), value)
    if kind == "number" and not value[:1].isalnum():  # its sign is the difference
        return value
    if kind in ("colour", "edition"):
        value = next((parsed.spelled([token]) for token in parsed.tokens if token.key == value), value)
    return _as_written(parsed, squeeze(value), value)


def _quoted(opening: str, side: Side, tokens: list[Token]) -> str:
    return f'{opening} "{_words(side, tokens)}"'


def _words(side: Side, tokens: list[Token]) -> str:
    """These tokens' words, or the rarest stretch of them, in the order of the title."""
    spans: list[list[int]] = []
    parsed, firsts, previous = side.parsed, [], ""
    for token in tokens:
        whole = parsed.compounds[token.compound]
        goes_on = token.kind == Kind.GLYPH or token.key == previous  # a glossary's phrase has one key
        previous = token.key
        if spans and (spans[-1][1] > whole[0].start or (goes_on and spans[-1][1] == token.start)):
            spans[-1][1] = whole[-1].end
        else:
            spans.append([whole[0].start, whole[-1].end])
            firsts.append(token)
    if len(spans) > _MOST_WORDS:
        rarity = [side.rarities[parsed.tokens.index(token)] for token in firsts]
        first = max(range(len(spans) - _MOST_WORDS + 1), key=lambda row: sum(rarity[row : row + _MOST_WORDS]))
        spans = spans[first : first + _MOST_WORDS]
    return " ".join(dict.fromkeys([_quote(parsed, start, end) for start, end in spans]))


def _quote(parsed: ParsedRecord, start: int, end: int) -> str:
    written = _as_written(parsed, parsed.squeezed[start:end], "")
    return written or parsed.spelled([token for token in parsed.tokens if start <= token.start < end])


def _as_written(parsed: ParsedRecord, squeezed: str, otherwise: str | None = None) -> str:
    """The words of the title that squeeze to this, with their own capitals and accents."""
    words, joined, starting, ending = parsed.written
    at = joined.find(squeezed) if squeezed else -1
    while at >= 0:
        if at in starting and (end := at + len(squeezed)) in ending:
            return " ".join(words[starting[at] : ending[end] + 1]).strip(",;:!()[]")
        at = joined.find(squeezed, at + 1)
    return squeezed if otherwise is None else otherwise
