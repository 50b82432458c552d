"""Facts that two records both state, and state differently."""

import math
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from offermatch.facts.labels import GENERATION
from offermatch.facts.profile import Atom, Kind, Profile, squeeze
from offermatch.facts.quantities import Quantity, is_total, restates, same_value
from offermatch.facts.units import AMOUNTS, COUNT
from offermatch.facts.variants import EDITIONS
from offermatch.ranking.accessories import accessory_name, accessory_word
from offermatch.ranking.alignment import FOUND
from offermatch.ranking.pair import Pair, Side
from offermatch.ranking.vocabulary import Vocabulary

KINDS = (
    "barcode",
    "amount",
    "measure",
    "pack",
    "code",
    "number",
    "colour",
    "size",
    "edition",
    "word",
    "accessory",
    "brand",
)
_SPEED = 100  # from here on, "300x" is a memory card's speed
_PACKAGING = ("box", "pack", "size")  # a "mini box" holds the same product
_SHADES = (
    {"grey", "silver"},
    {"blue", "navy"},
    {"blue", "turquoise"},
    {"red", "burgundy"},
    {"khaki", "green", "beige"},
)


class Conflict(NamedTuple):
    kind: str
    offer: str  # empty where the side is silent
    product: str
    plain: bool  # beyond doubt, so that it bars an automatic match


def conflicts(pair: Pair, vocabulary: Vocabulary) -> list[Conflict]:
    offer, product = pair.offer.profile, pair.product.profile
    found = [*_quantities(offer, product), *_pack(pair), *_variants(pair), *_labels(offer, product)]
    found += [*_code(pair), *_accessory(pair)]
    if offer.barcodes and product.barcodes and offer.barcodes.isdisjoint(product.barcodes):
        found.append(Conflict("barcode", offer.record.gtin, product.record.gtin, plain=True))
    if pair.offer.missing and pair.product.missing:
        found += [*_substitutions(pair, vocabulary), *_maker(pair, vocabulary)]
    return found


def _quantities(offer: Profile, product: Profile) -> Iterator[Conflict]:
    if not offer.quantities or not product.quantities:
        return
    mine = [quantity for quantity in offer.quantities if not restates(quantity, product.quantities)]
    theirs = [quantity for quantity in product.quantities if not restates(quantity, offer.quantities)]
    for dimension in dict.fromkeys(quantity.dimension for quantity in mine):
        other = next((quantity for quantity in theirs if quantity.dimension == dimension), None)
        if other is not None:
            one = next(quantity for quantity in mine if quantity.dimension == dimension)
            # A width against a height, or a cache against a memory, is no conflict.
            ratio = (one.value or 1) / (other.value or 1)
            alike = 1 / 16 <= ratio <= 16 if dimension in AMOUNTS else 1 / 4 <= ratio <= 4
            if dimension == COUNT:
                yield Conflict("pack", one.text, other.text, _is_pack(one, offer) and _is_pack(other, product))
            elif _is_rounding(one, other):
                yield Conflict("amount" if dimension in AMOUNTS else "measure", one.text, other.text, plain=False)
            elif dimension in AMOUNTS:
                yield Conflict("amount", one.text, other.text, plain=alike or len(mine) == len(theirs) == 1)
            else:
                yield Conflict("measure", one.text, other.text, plain=alike and not _same_code(offer, product))


def _is_pack(count: Quantity, profile: Profile) -> bool:
    """Shops add "1 pc" to anything, and without an amount "4x" may be a speed or some ports."""
    has_amount = any(quantity.dimension in AMOUNTS for quantity in profile.quantities)
    if _is_times(count):
        return has_amount or count.start == 0
    return count.value > 1 or has_amount


def _is_times(count: Quantity) -> bool:
    return count.text[0].isdigit() and count.text.endswith(("x", "×"))


def _is_rounding(one: Quantity, other: Quantity) -> bool:
    """749 ml for 750 ml, or 12 MP for 12.1 MP."""
    if one.dimension in ("volume", "weight"):
        return math.isclose(one.value, other.value, rel_tol=0.01)
    return one.dimension == "resolution" and abs(one.value - other.value) < 1


def _same_code(offer: Profile, product: Profile) -> bool:
    return any(len(code.text) > 5 and code.text in offer.squeezed for code in product.codes)


def _pack(pair: Pair) -> Iterator[Conflict]:
    """One side is a multipack, and the other gives no count."""
    offer, product = pair.offer.profile, pair.product.profile
    if not offer.quantities and not product.quantities:
        return
    mine, theirs = _count(offer), _count(product)
    if mine and not theirs and _is_single(product, offer, mine):
        plain = _same_item(offer, product) or not (product.quantities or pair.code or offer.codes)
        yield Conflict("pack", mine.text, "", plain)
    elif theirs and not mine and _is_single(offer, product, theirs):
        yield Conflict(
            "pack", "", theirs.text, _same_item(product, offer) and _is_times(theirs) and theirs.value < _SPEED
        )


def _count(profile: Profile) -> Quantity | None:
    return next(
        (quantity for quantity in profile.quantities if quantity.dimension == COUNT and quantity.value > 1), None
    )


def _is_single(single: Profile, pack: Profile, count: Quantity) -> bool:
    if f"{count.value:g}" in single.keys or any(quantity.dimension == COUNT for quantity in single.quantities):
        return False
    return not any(is_total(total, item) for total in single.quantities for item in pack.quantities)


def _same_item(pack: Profile, single: Profile) -> bool:
    return any(item.count > 1 and same_value(item, other) for item in pack.quantities for other in single.quantities)


def _variants(pair: Pair) -> Iterator[Conflict]:
    offer, product = pair.offer.profile, pair.product.profile
    if (mine := offer.colours - product.colours) and (theirs := product.colours - offer.colours):
        alike = any(mine | theirs <= shades for shades in _SHADES)
        yield Conflict("colour", min(mine), min(theirs), plain=not alike)
    if offer.sizes and product.sizes and offer.sizes.isdisjoint(product.sizes):
        yield Conflict("size", min(offer.sizes).upper(), min(product.sizes).upper(), plain=True)
    editions = _edition(pair.offer, pair.product), _edition(pair.product, pair.offer)
    if any(editions):
        yield Conflict("edition", *editions, plain=not _same_code(offer, product))


def _edition(side: Side, other: Side) -> str:
    """A word such as "pro" that the other side lacks, straight after a model's number or name that it has."""
    profile, atoms = side.profile, side.profile.atoms
    if EDITIONS.keys().isdisjoint(profile.keys):
        return ""
    for row, atom in enumerate(atoms):
        if atom.key not in EDITIONS or not row or side.qualities[row] >= FOUND or side.qualities[row - 1] < 1:
            continue
        before, after = atoms[row - 1], atoms[row + 1 : row + 2]
        if atom.key == "ultra" and after and after[0].key == "hd":
            continue
        if atom.key == "fe" and any(one.dimension == "length" and "mm" in one.text for one in profile.quantities):
            continue  # a lens mount
        if before.kind in (Kind.CODE, Kind.NUMBER):
            if atom.kind == Kind.WORD or len(atom.key) > 2:
                return atom.key
        elif after and after[0].key in _PACKAGING:
            continue
        elif before.kind == Kind.WORD and row > 1 and atom.end - atom.start == len(atom.key) > 2:
            # After a name it can be mere praise or a limit ("max 800 W"), so the titles must otherwise agree.
            is_limit = atom.key == "max" and after and after[0].kind == Kind.MEASURE
            if not is_limit and not any(one.kind == Kind.WORD for one in other.missing) and len(side.missing) <= 3:
                return atom.key
    return ""


def _labels(offer: Profile, product: Profile) -> Iterator[Conflict]:
    for scale, mine in offer.labels.items():
        if (theirs := product.labels.get(scale)) and mine.keys().isdisjoint(theirs):
            kind = "number" if scale.startswith(GENERATION) else "size"
            yield Conflict(kind, min(mine.values()), min(theirs.values()), plain=True)


def _code(pair: Pair) -> Iterator[Conflict]:
    code = pair.code
    if code is None or code.length < 4:
        return
    offer, product = pair.offer.profile, pair.product.profile
    one, other = offer.squeezed[code.first.start : code.first.reach], code.second.text
    for mine, theirs in ((code.first_suffix, code.second_suffix), (code.first_prefix, code.second_prefix)):
        if mine and theirs and (one not in product.squeezed or other not in offer.squeezed):
            # Longer or uneven leftovers are mostly a seller's own additions, such as a country.
            plain = (len(mine) == len(theirs) < 3 or _one_letter_off(mine, theirs)) and other not in offer.squeezed
            plain = plain and {mine, theirs} != {"bl", "bk"}  # both stand for black
            yield Conflict("code", code.first.text + (mine if code.first.text in other else ""), other, plain)
            return


def _substitutions(pair: Pair, vocabulary: Vocabulary) -> Iterator[Conflict]:
    """Different numbers or words in one place, which needs no word list: EU 42 against EU 45, lemon against lime."""
    places: dict[tuple[int, str, bool], list[Atom]] = {}
    for gap in _gaps(pair.product):
        for place in gap.places():
            places.setdefault(place, gap.atoms)
    for gap in _gaps(pair.offer):
        for theirs in filter(None, map(places.get, gap.places())):
            mine = gap.atoms
            spelled = pair.offer.profile.spelled(mine), pair.product.profile.spelled(theirs)
            if mine[0].key[0].isdigit():
                if Kind.MEASURE not in (mine[0].kind, theirs[0].kind):
                    is_code = Kind.CODE in (mine[0].kind, theirs[0].kind)
                    # "KRT 5530 B" against KRT-5520B: the same letters on both sides of the number.
                    alike = _alike(*spelled, is_code) or (
                        _one_letter_off(mine[0].key, theirs[0].key)
                        and squeeze(spelled[1]) == gap.before + theirs[0].key + gap.after
                    )
                    plain = alike and not _same_code(pair.offer.profile, pair.product.profile)
                    yield Conflict("code" if is_code else "number", *spelled, plain)
            elif mine[0].kind == theirs[0].kind == Kind.CODE:
                if _one_letter_off(*spelled) and not (pair.code and pair.code.length > 3 and pair.code.leftover):
                    is_version = any("." in code for code in spelled)  # v11.5 is r11.5
                    plain = not is_version and not _same_code(pair.offer.profile, pair.product.profile)
                    yield Conflict("code", *spelled, plain)
            elif not gap.before and theirs[0].start == 0:
                yield Conflict("brand", *spelled, _other_brand(pair, mine, theirs, vocabulary))
            elif {mine[0].kind, theirs[0].kind} <= {Kind.WORD, Kind.GLYPH}:
                known_variants = all(vocabulary.stats(run[0].key).separates >= 0.5 for run in (mine, theirs))
                yield Conflict("word", *spelled, known_variants and len(mine) == len(theirs) == 1)
            break


def _other_brand(pair: Pair, mine: list[Atom], theirs: list[Atom], vocabulary: Vocabulary) -> bool:
    """Two names that lead two titles, where the name is all that the offer lacks."""
    known = vocabulary.stats(mine[0].key)
    if not (known.leads >= 0.5 or known.rarity == 1) or vocabulary.stats(theirs[0].key).leads < 0.5:
        return False
    # One product is sold under its maker's name or its label's, which a shared code gives away.
    if (pair.code and pair.code.length > 3) or theirs[0].key in pair.offer.profile.description:
        return False
    if any(short[0].key == "".join(atom.key[0] for atom in full) for short, full in ((mine, theirs), (theirs, mine))):
        return False  # initials
    lacking = sum(atom.kind in (Kind.WORD, Kind.GLYPH) for atom in pair.product.missing)
    return lacking <= len(theirs) and (len(mine) <= len(theirs) or len(pair.offer.missing) == len(mine))


def _maker(pair: Pair, vocabulary: Vocabulary) -> Iterator[Conflict]:
    """The offer is "by" someone else than the brand that leads the product's title."""
    offer, lead = pair.offer.profile, pair.product.missing[0]
    if (
        "by" in offer.keys
        and not lead.start
        and len(pair.product.missing) == 1
        and vocabulary.stats(lead.key).leads >= 0.5
    ):
        for by, name in pairwise(pair.offer.missing):
            if by.key == "by" and by.end == name.start and name.kind == Kind.WORD:
                yield Conflict("brand", name.key, lead.key, plain=not (pair.code and pair.code.length > 3))


def _one_letter_off(mine: str, theirs: str) -> bool:
    mine, theirs = squeeze(mine), squeeze(theirs)
    return len(mine) == len(theirs) and sum(map(str.__ne__, mine, theirs)) == 1


def _alike(mine: str, theirs: str, is_code: bool) -> bool:
    """Two values of one series, rather than two ways to write one: N7 and N8, but not 25 and 24.7."""
    if is_code:
        shapes = ([character.isdigit() or character for character in squeeze(code)] for code in (mine, theirs))
        first, second = ([part for part, _ in groupby(shape)] for shape in shapes)
        if not any(map(str.isalpha, mine)) and abs(len(mine) - len(theirs)) > 1:  # an article number, and a size
            return False
        return first == second and not (mine.startswith(theirs) or theirs.startswith(mine))
    # A whole number against a decimal is a rounding, or another property.
    return mine.isalnum() == theirs.isalnum()


class _Gap(NamedTuple):
    """A run of atoms that the other side lacks, and the keys around it."""

    atoms: list[Atom]
    before: str
    after: str

    def places(self) -> list[tuple[int, str, bool]]:
        is_number = self.atoms[0].key[0].isdigit()
        return [(-1, self.before, is_number), *([(1, self.after, is_number)] if self.after else [])]


def _gaps(side: Side) -> Iterator[_Gap]:
    atoms, qualities = side.profile.atoms, side.qualities
    row = 0
    while row < len(atoms):
        end = row + 1
        if qualities[row] < FOUND:
            is_number = atoms[row].key[0].isdigit()
            while not is_number and end < len(atoms) and qualities[end] < FOUND and not atoms[end].key[0].isdigit():
                end += 1
            if end - row <= (4 if atoms[row].kind == Kind.GLYPH else 2) and (row or not is_number):
                yield _Gap(
                    atoms[row:end], atoms[row - 1].key if row else "", atoms[end].key if end < len(atoms) else ""
                )
        row = end


def _accessory(pair: Pair) -> Iterator[Conflict]:
    names = accessory_name(pair.offer, pair.product), accessory_name(pair.product, pair.offer)
    if any(names):
        yield Conflict("accessory", *names, plain=True)
    elif any(words := (accessory_word(pair.offer), accessory_word(pair.product))):
        yield Conflict("accessory", *words, plain=False)
