"""Which of the offer's words was taken for which of the product's. The comparison keeps only that each was found."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from os.path import commonprefix

from offermatch._native import CitedRecord, CitedToken

_ALIKE, _STEM = 0.7, 4  # as in native/compare/spelling.cpp
_LONGEST_RUN = 3  # of words that one abbreviation stands for

_Words = list[CitedToken]


def readings(offer: CitedRecord, product: CitedRecord) -> Iterator[tuple[_Words, _Words]]:
    """In the offer's order. A word whose counterpart is not among the other side's respelled ones is left out."""
    mine, theirs = list(offer.respelled), list(product.respelled)
    found = [([short], run) for short, run in _abbreviations(mine, theirs)]
    found += [(run, [short]) for short, run in _abbreviations(theirs, mine)]
    for word in mine:
        likeness = [_likeness(word.key, other.key) for other in theirs]
        if max(likeness, default=0) >= _ALIKE:
            found.append(([word], [theirs.pop(likeness.index(max(likeness)))]))
    return iter(sorted(found, key=lambda reading: reading[0][0].start))


def _abbreviations(shorts: _Words, words: _Words) -> list[tuple[CitedToken, _Words]]:
    """Those that stand for several words. What is found is taken out of both lists."""
    found = []
    for short in list(shorts):
        runs = (words[at : at + size] for size in range(_LONGEST_RUN, 1, -1) for at in range(len(words) - size + 1))
        for run in runs:
            if _are_adjacent(run) and _abbreviates(short.key, [word.key for word in run]):
                found.append((short, run))
                shorts.remove(short)
                words[:] = [word for word in words if word not in run]
                break
    return found


def _are_adjacent(run: _Words) -> bool:
    return all(word.end == after.start for word, after in zip(run, run[1:], strict=False))


def _abbreviates(letters: str, words: list[str]) -> bool:
    """Whether the letters are the first of each word, with more of each in their order."""
    if not words or not letters or letters[0] != words[0][0]:
        return not words and not letters
    rest = iter(words[0])
    for used, letter in enumerate(letters, 1):
        if letter not in rest:
            return False
        if _abbreviates(letters[used:], words[1:]):
            return True
    return False


def _likeness(one: str, other: str) -> float:
    short, long = sorted((one, other), key=len)
    is_form = short in long or len(commonprefix([one, other])) >= _STEM or _abbreviates(short.rstrip("ys"), [long])
    return max(SequenceMatcher(None, one, other).ratio(), _ALIKE * is_form)
