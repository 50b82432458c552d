"""Facts that two records both state, and state differently."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from offermatch.facts.profile import Atom, Kind, Profile, squeeze
from offermatch.facts.quantities import Quantity, is_total, restates, same_value
from offermatch.facts.units import AMOUNTS, COUNT
from offermatch.facts.variants import ACCESSORIES, EDITIONS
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


class Conflict(NamedTuple):
    kind: str
    offer: str  # empty where the side is silent
    product: str
    plain: bool  # beyond doubt, so that it bars an automatic match


def conflicts(pair: Pair, vocabulary: Vocabulary) -> list[Conflict]:
    offer, product = pair.offer.profile, pair.product.profile
    found = [*_quantities(offer, product), *_pack(pair), *_variants(pair), *_code(pair), *_accessory(pair)]
    if offer.barcodes and product.barcodes and offer.barcodes.isdisjoint(product.barcodes):
        found.append(Conflict("barcode", offer.record.gtin, product.record.gtin, plain=True))
    if pair.offer.missing and pair.product.missing:
        found += _substitutions(pair, vocabulary)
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
                yield Conflict("pack", one.text, other.text, plain=True)
            elif dimension in AMOUNTS:
                yield Conflict("amount", one.text, other.text, plain=alike or len(mine) == len(theirs) == 1)
            else:
                yield Conflict("measure", one.text, other.text, plain=alike and not _same_code(offer, product))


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
        yield Conflict("pack", "", theirs.text, _same_item(product, offer) and theirs.text.endswith("x"))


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
        metals = mine | theirs <= {"grey", "silver"} or mine | theirs <= {"blue", "navy"}
        yield Conflict("colour", min(mine), min(theirs), plain=not metals)
    if offer.sizes and product.sizes and offer.sizes.isdisjoint(product.sizes):
        yield Conflict("size", min(offer.sizes).upper(), min(product.sizes).upper(), plain=True)
    editions = _edition(pair.offer), _edition(pair.product)
    if any(editions):
        yield Conflict("edition", *editions, plain=not _same_code(offer, product))


def _edition(side: Side) -> str:
    """A word such as "pro" that the other side lacks, straight after a model's number that it has."""
    atoms = side.profile.atoms
    for atom in side.missing:
        if atom.key in EDITIONS and atom.kind == Kind.WORD and (row := atoms.index(atom)):
            if side.qualities[row - 1] == 1 and atoms[row - 1].kind in (Kind.CODE, Kind.NUMBER):
                return atom.key
    return ""


def _code(pair: Pair) -> Iterator[Conflict]:
    code = pair.code
    if code is None or code.length < 4:
        return
    offer, product = pair.offer.profile, pair.product.profile
    one, other = offer.squeezed[code.first.start : code.first.reach], code.second.text
    for mine, theirs in ((code.first_suffix, code.second_suffix), (code.first_prefix, code.second_prefix)):
        if mine and theirs and (one not in product.squeezed or other not in offer.squeezed):
            # Longer or uneven leftovers are mostly a seller's own additions, such as a country.
            plain = len(mine) == len(theirs) < 3 and other not in offer.squeezed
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
            spelled = _spelled(pair.offer.profile, mine), _spelled(pair.product.profile, theirs)
            if mine[0].key[0].isdigit():
                if Kind.MEASURE not in (mine[0].kind, theirs[0].kind):
                    is_code = Kind.CODE in (mine[0].kind, theirs[0].kind)
                    plain = not _same_code(pair.offer.profile, pair.product.profile) and _alike(*spelled, is_code)
                    yield Conflict("code" if is_code else "number", *spelled, plain)
            elif not gap.before and theirs[0].start == 0:
                known = vocabulary.stats(mine[0].key)
                is_name = (known.leads >= 0.5 or known.rarity == 1) and vocabulary.stats(theirs[0].key).leads >= 0.5
                # One product is sold under its maker's name or its label's, which a shared code gives away.
                stated = (
                    not (pair.code and pair.code.length > 3) and theirs[0].key not in pair.offer.profile.description
                )
                yield Conflict("brand", *spelled, is_name and stated and len(mine) <= len(theirs))
            elif {mine[0].kind, theirs[0].kind} <= {Kind.WORD, Kind.GLYPH}:
                known_variants = all(vocabulary.stats(run[0].key).separates >= 0.5 for run in (mine, theirs))
                yield Conflict("word", *spelled, known_variants and len(mine) == len(theirs) == 1)
            break


def _alike(mine: str, theirs: str, is_code: bool) -> bool:
    """Two values of one series, rather than two ways to write one: N7 and N8, but not 6.2 and 6.2.9."""
    if is_code:
        shapes = ([character.isdigit() or character for character in squeeze(code)] for code in (mine, theirs))
        first, second = ([part for part, _ in groupby(shape)] for shape in shapes)
        return first == second and not (mine.startswith(theirs) or theirs.startswith(mine))
    return not (mine.startswith(f"{theirs}.") or theirs.startswith(f"{mine}."))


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


def _spelled(profile: Profile, atoms: list[Atom]) -> str:
    if atoms[0].kind == Kind.CODE:
        atoms = [atom for atom in profile.atoms if atom.token == atoms[0].token]
    return profile.text[
        atoms[0].position : atoms[-1].position + atoms[-1].end - atoms[-1].start + ("." in atoms[-1].key)
    ]


def _accessory(pair: Pair) -> Iterator[Conflict]:
    mine, theirs = _accessory_name(pair.offer, pair.product), _accessory_name(pair.product, pair.offer)
    if mine or theirs:
        yield Conflict("accessory", mine, theirs, plain=True)
    else:
        mine, theirs = (
            next((atom.key for atom in side.missing if atom.key in ACCESSORIES), "")
            for side in (pair.offer, pair.product)
        )
        if mine or theirs:
            yield Conflict("accessory", mine, theirs, plain=False)


def _accessory_name(side: Side, other: Side) -> str:
    """What this side is, if the other is only what it is *for*: its name is missing there, and its target is not."""
    target = side.profile.target
    if not target:
        return ""
    named = [(atom, quality) for atom, quality in zip(side.profile.atoms, side.qualities, strict=True)]
    own = [(atom, quality) for atom, quality in named if atom.position not in target]
    lacking = [atom for atom, quality in own if quality < FOUND and atom.kind in (Kind.WORD, Kind.GLYPH)]
    shared_own = sum(atom.end - atom.start for atom, quality in own if quality >= FOUND)
    wanted = {atom.key for atom, quality in named if atom.position in target and quality == 1}
    # The other side is the target only if it has those words in its own name, and not after a "for" of its own.
    shared_target = sum(
        atom.end - atom.start
        for atom in other.profile.atoms
        if atom.key in wanted and atom.position not in other.profile.target
    )
    if len(lacking) * 2 >= len(own) > 0 and shared_target > max(shared_own, 0.25 * len(other.profile.squeezed)):
        return _spelled(side.profile, lacking)
    return ""
