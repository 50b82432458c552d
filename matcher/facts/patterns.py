"""Patterns that keep the GIL. `regex` gives it up for every match, which on short texts makes threads queue for it."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from itertools import groupby
from typing import Any

import regex

from offermatch._native import Signs


def _method(name: str) -> "cached_property[Callable[..., Any]]":
    return cached_property(lambda pattern: partial(getattr(pattern._compiled, name), concurrent=False))


class Pattern:
    match, fullmatch, split = _method("match"), _method("fullmatch"), _method("split")
    search, finditer, sub = _method("search"), _method("finditer"), _method("sub")

    def __init__(self, pattern: str, flags: int = 0, signs: str = "", **word_lists: Iterable[str]) -> None:
        r"""`\L<name>` stands for any word of that list, the longest first.

        `signs` are plain strings, separated by |, of which every match holds one. In them, 0 stands for any digit. Few
        texts have one, and they are far quicker to look for.
        """
        for name, words in word_lists.items():
            pattern = pattern.replace(rf"\L<{name}>", _any_of(sorted(set(words))))
        self.pattern: str = pattern
        self.signs: str = signs
        self._flags = flags
        if signs:
            has_sign = Signs(signs.split("|")).occur_in
            self.search = lambda text: self._compiled.search(text, concurrent=False) if has_sign(text) else None
            self.finditer = lambda text: self._compiled.finditer(text, concurrent=False) if has_sign(text) else ()
            self.sub = lambda new, text: self._compiled.sub(new, text, concurrent=False) if has_sign(text) else text

    @cached_property
    def _compiled(self) -> regex.Pattern[str]:
        """When it is first needed. A short run needs few, and compiling all would take longer than the run."""
        return regex.compile(self.pattern, self._flags)


def _any_of(words: Sequence[str]) -> str:
    """They are sorted. Words that begin alike share a branch, where `regex` would try each word in turn."""
    groups = groupby(filter(None, words), lambda word: word[0])
    branches = [regex.escape(letter) + _any_of([word[1:] for word in group]) for letter, group in groups]
    if len(branches) == 1 and "" not in words:
        return branches[0]
    return f"(?:{'|'.join(branches)}){'?' * ('' in words)}" if branches else ""
