"""Patterns that keep the GIL. `regex` gives it up for every match, which on short texts makes threads queue for it."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import groupby
from typing import Any

import regex

from offermatch._native import Signs


class Pattern:
    def __init__(self, pattern: str, flags: int = 0, signs: str = "", **word_lists: Iterable[str]) -> None:
        r"""`\L<name>` stands for any word of that list, the longest first.

        `signs` are plain strings, separated by |, of which every match holds one. In them, 0 stands for any digit. Few
        texts have one, and they are far quicker to look for.
        """
        for name, words in word_lists.items():
            pattern = pattern.replace(rf"\L<{name}>", _any_of(sorted(set(words))))
        compiled = regex.compile(pattern, flags)
        self.pattern: str = pattern
        self.signs: str = signs
        self.match = partial(compiled.match, concurrent=False)
        self.fullmatch = partial(compiled.fullmatch, concurrent=False)
        self.split = partial(compiled.split, concurrent=False)
        self.search: Callable[[str], Any] = partial(compiled.search, concurrent=False)
        self.finditer: Callable[[str], Iterable[Any]] = partial(compiled.finditer, concurrent=False)
        self.sub: Callable[[Any, str], str] = partial(compiled.sub, concurrent=False)
        if signs:
            has_sign, search, finditer, sub = Signs(signs.split("|")).occur_in, self.search, self.finditer, self.sub
            self.search = lambda text: search(text) if has_sign(text) else None
            self.finditer = lambda text: finditer(text) if has_sign(text) else ()
            self.sub = lambda new, text: sub(new, text) if has_sign(text) else text


def _any_of(words: Sequence[str]) -> str:
    """They are sorted. Words that begin alike share a branch, where `regex` would try each word in turn."""
    groups = groupby(filter(None, words), lambda word: word[0])
    branches = [regex.escape(letter) + _any_of([word[1:] for word in group]) for letter, group in groups]
    if len(branches) == 1 and "" not in words:
        return branches[0]
    return f"(?:{'|'.join(branches)}){'?' * ('' in words)}" if branches else ""
