"""Patterns that keep the GIL. `regex` gives it up for every match, which on short texts makes threads queue for it."""

from functools import partial
from typing import Any

import regex


class Pattern:
    def __init__(self, pattern: str, flags: int = 0, **word_lists: Any) -> None:
        compiled = regex.compile(pattern, flags, **word_lists)
        self.pattern = pattern
        self.search = partial(compiled.search, concurrent=False)
        self.match = partial(compiled.match, concurrent=False)
        self.fullmatch = partial(compiled.fullmatch, concurrent=False)
        self.finditer = partial(compiled.finditer, concurrent=False)
        self.split = partial(compiled.split, concurrent=False)
        self.sub = partial(compiled.sub, concurrent=False)
