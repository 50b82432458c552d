"""Which parts of one record the other one also has."""

from typing import NamedTuple

from rapidfuzz import fuzz, process

from offermatch.facts.profile import Atom, Code, Kind, Profile
from offermatch.facts.quantities import restates

FOUND = 0.6  # an atom of at least this quality counts as present


class SharedCode(NamedTuple):
    """Two codes laid side by side on a number that they share, and what each has left over."""

    first: Code
    second: Code
    length: int
    first_prefix: str
    second_prefix: str
    first_suffix: str
    second_suffix: str

    @property
    def leftover(self) -> int:
        return len(self.first_prefix + self.second_prefix + self.first_suffix + self.second_suffix)


def qualities(mine: Profile, other: Profile) -> list[float]:
    """For each of my atoms, how well the other record has it: 1 for exactly, 0 for not at all."""
    keys = other.keys
    found = [1.0 if atom.key in keys and atom.kind < Kind.GLYPH else _quality(atom, mine, other) for atom in mine.atoms]
    for quantity in mine.quantities:
        if restates(quantity, other.quantities):
            for row, atom in enumerate(mine.atoms):
                if quantity.start <= atom.position < quantity.end:
                    found[row] = 1.0
    return found


def _quality(atom: Atom, mine: Profile, other: Profile) -> float:
    key, kind, text = atom.key, atom.kind, mine.squeezed
    if kind == Kind.GLYPH:
        if key not in other.keys:
            return 0.0
        before, after = text[max(atom.start - 1, 0) : atom.end], text[atom.start : atom.end + 1]
        return 1.0 if before in other.squeezed or after in other.squeezed else 0.7
    if key in other.keys:
        return 1.0
    piece = text[atom.start : atom.end]
    start = other.squeezed.find(piece)
    if start >= 0:
        if start in other.edges and start + len(piece) in other.edges:  # "blu ray" for "bluray", "3 5" for "3.5"
            return 1.0
        if key[0].isdigit():
            return 0.5 if len(piece) > 3 else 0.0
        if kind == Kind.WORD and start not in other.edges and _negated(key, other):
            return 0.3
        if len(piece) > 3 or (len(piece) > 1 and _in_context(atom, text, other.squeezed)):
            return 0.9
    if kind != Kind.WORD or len(key) < 4:
        return 0.0
    near = process.extractOne(key, other.words, scorer=fuzz.ratio, score_cutoff=55)
    if near is None:
        return 0.0
    word, similarity = near[0], near[1] / 100
    if key.endswith(word) or word.endswith(key):  # "decaf", "unsalted", "niegazowana": a prefix turns the meaning
        return 0.3 if abs(len(key) - len(word)) in (2, 3) and word not in mine.keys else 0.65
    if similarity >= 0.8 or word[:5] == key[:5] or key.startswith(word):  # a typo, an ending or an abbreviation
        return max(0.9 * similarity, 0.65)
    return 0.4 * similarity


def _negated(word: str, other: Profile) -> bool:
    return any(len(longer) - len(word) in (2, 3) and longer.endswith(word) for longer in other.words)


def _in_context(atom: Atom, text: str, other: str) -> bool:
    return text[max(atom.start - 3, 0) : atom.end] in other or text[atom.start : atom.end + 3] in other


def shared_code(first: Profile, second: Profile) -> SharedCode | None:
    """The pair of codes with the longest common part, however each is punctuated."""
    anchors = [atom for atom in second.atoms if atom.kind == Kind.CODE and atom.key in first.keys]
    shared = (
        _extended(first, mine, second, theirs)
        for theirs in anchors
        if theirs.key[0].isdigit() or len(theirs.key) > 2
        for mine in first.atoms
        if mine.key == theirs.key and mine.kind == Kind.CODE
    )
    return max(filter(None, shared), key=_telling, default=None)


def _telling(code: SharedCode) -> tuple[int, bool, bool, int]:
    """A title that gives both "AB57" and "AB57S" has named its suffix, and AB57B contradicts it."""
    return code.length, not code.leftover, bool(code.first_suffix and code.second_suffix), -code.leftover


def _extended(first: Profile, mine: Atom, second: Profile, theirs: Atom) -> SharedCode | None:
    one = next((code for code in first.codes if code.start <= mine.start < code.end), None)
    other = next((code for code in second.codes if code.start <= theirs.start < code.end), None)
    if one is None or other is None:  # a repeat of a code that stands elsewhere in the text
        return None
    a, b = first.squeezed, second.squeezed
    left = right = 0
    limit = min(max(mine.start - one.start, theirs.start - other.start), mine.start, theirs.start)
    while left < limit and a[mine.start - left - 1] == b[theirs.start - left - 1]:
        left += 1
    limit = min(max(one.reach - mine.end, other.reach - theirs.end), len(a) - mine.end, len(b) - theirs.end)
    while right < limit and a[mine.end + right] == b[theirs.end + right]:
        right += 1
    suffixes = [a[mine.end + right : one.end], b[theirs.end + right : other.end]]
    if suffixes[0] or suffixes[1]:  # only then is a short word after the code taken for its suffix
        suffixes = [suffixes[0] or a[mine.end + right : one.reach], suffixes[1] or b[theirs.end + right : other.reach]]
    prefixes = a[one.start : mine.start - left], b[other.start : theirs.start - left]
    return SharedCode(one, other, left + mine.end - mine.start + right, *prefixes, *suffixes)
