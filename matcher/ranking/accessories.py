"""Whether one record is an accessory, a consumable or a part for the other."""

from offermatch.facts.profile import Kind
from offermatch.facts.variants import ACCESSORIES, BUNDLED
from offermatch.ranking.alignment import FOUND
from offermatch.ranking.pair import Side


def accessory_name(side: Side, other: Side) -> str:
    """What this side is, if it is plainly an accessory for the other."""
    if _same_article(side, other):
        return ""
    return _made_for(side, other) or _named(side, other)


def accessory_word(side: Side) -> str:
    """A word that hints at an accessory, and that the other side lacks."""
    return next((atom.key for atom in side.missing if atom.key in ACCESSORIES and atom.kind == Kind.WORD), "")


def _same_article(side: Side, other: Side) -> bool:
    """Both call themselves the same kind of accessory, or both end in one article number."""
    mine, theirs = side.profile, other.profile
    if not mine.target and not mine.accessory:
        return False
    nouns = ACCESSORIES & theirs.keys
    if any(atom.key in nouns and atom.position not in mine.target for atom in mine.atoms):
        return True
    return any(
        len(code.text) > 5 and theirs.squeezed.endswith(code.text) and code.end == len(mine.squeezed)
        for code in mine.codes
        if any(earlier.start < code.start for earlier in mine.codes) or code.text.isdigit()
    )


def _made_for(side: Side, other: Side) -> str:
    """The other is only what this side is *for*: its name is missing there, and its target is not."""
    target = side.profile.target
    if not target:
        return ""
    named = list(zip(side.profile.atoms, side.qualities, strict=True))
    own = [(atom, quality) for atom, quality in named if atom.position not in target]
    lacking = [atom for atom, quality in own if quality < FOUND and atom.kind in (Kind.WORD, Kind.GLYPH)]
    if not len(lacking) * 2 >= len(own) > 0:
        return ""
    shared_own = sum(atom.end - atom.start for atom, quality in own if quality >= FOUND)
    wanted = {atom.key for atom, quality in named if atom.position in target and quality == 1}
    # The other side is the target only if it has those words in its own name, and not after a "for" of its own.
    shared = [atom for atom in other.profile.atoms if atom.key in wanted and atom.position not in other.profile.target]
    # A brand and a model name the target, however long the rest of its title is.
    is_named = not shared_own and shared[:2] == other.profile.atoms[:2] and any(one.kind == Kind.CODE for one in shared)
    least = 0 if is_named else max(shared_own, 0.25 * len(other.profile.squeezed))
    return side.profile.spelled(lacking) if sum(atom.end - atom.start for atom in shared) > least else ""


def _named(side: Side, other: Side) -> str:
    """The other's brand and model, then a word such as "case" in place of the rest of its title."""
    noun, theirs = side.profile.accessory, other.profile
    if not noun or theirs.accessory or theirs.target or not other.missing or not ACCESSORIES.isdisjoint(theirs.keys):
        return ""
    before = side.profile.text[: side.profile.text.find(noun)]
    if BUNDLED.search(before) or noun in theirs.squeezed or noun in theirs.description:
        return ""
    model = [atom.kind for atom in side.profile.atoms if atom.position < len(before) and atom.key in theirs.keys]
    has_model = Kind.CODE in model or Kind.NUMBER in model
    # A title that goes on to give the product's measures describes the product: "Watch 5, steel case, 44 mm".
    is_brief = len(side.missing) <= 6 and not side.profile.quantities
    return noun if has_model and is_brief and min(other.qualities[:2]) >= FOUND else ""
