"""Patterns that keep the GIL. `regex` gives it up for every match, which on short texts makes threads queue for it."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import groupby

import regex


class Pattern:
    def __init__(self, pattern: str, flags: int = 0, **word_lists: Iterable[str]) -> None:
        r"""`\L<name>` stands for any word of that list, the longest first."""
        for name, words in word_lists.items():
            pattern = pattern.replace(rf"\L<{name}>", _any_of(sorted(set(words))))
        compiled = regex.compile(pattern, flags)
        self.pattern = pattern
        self.search = partial(compiled.search, concurrent=False)
        self.match = partial(compiled.match, concurrent=False)
        self.fullmatch = partial(compiled.fullmatch, concurrent=False)
        self.finditer = partial(compiled.finditer, concurrent=False)
        self.split = partial(compiled.split, concurrent=False)
        self.sub = partial(compiled.sub, concurrent=False)


def _any_of(words: Sequence[str]) -> str:
    """They are sorted. Words that begin alike share a branch, where `regex` would try each word in turn."""
    groups = groupby(filter(None, words), lambda word: word[0])
    branches = [regex.escape(letter) + _any_of([word[1:] for word in group]) for letter, group in groups]
    if len(branches) == 1 and "" not in words:
        return branches[0]
    return f"(?:{'|'.join(branches)}){'?' * ('' in words)}" if branches else ""
