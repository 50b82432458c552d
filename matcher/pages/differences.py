"""Highlighting the words in which titles differ."""

import unicodedata
from collections.abc import Iterator

import regex

from offermatch.pages.layout import Html, join, tag
from offermatch.tokenizer.scripts import UNSPACED

# Digits are split from letters, so that WM9140 agrees with WM-9140.
_TOKEN = regex.compile(rf"(?P<unspaced>[{UNSPACED}]+)|\d+(?:[.,]\d+)*|(?:(?![{UNSPACED}])[\p{{L}}\p{{M}}])+|\+")


def highlight(title: str, *others: str) -> Html:
    """`title`, with a mark on each word that any of `others` lacks."""
    spans: list[list[int]] = []
    for start, end in sorted({span for other in others for span in _lacking(title, other)}):
        if spans and not title[spans[-1][1] : start].strip():
            spans[-1][1] = end
        else:
            spans.append([start, end])
    parts, done = [], 0
    for start, end in spans:
        parts += [title[done:start], tag("mark", title[start:end])]
        done = end
    return join([*parts, title[done:]])


def _lacking(title: str, other: str) -> Iterator[tuple[int, int]]:
    text = _folded(other)
    words = {_folded(token[0]) for token in _TOKEN.finditer(other)}
    for token in _TOKEN.finditer(title):
        if token["unspaced"]:
            # With no word boundaries, a character is shared if the other title has it beside the same neighbour.
            characters = list(regex.finditer(r"\X", title, pos=token.start(), endpos=token.end()))
            pairs = [_folded(a[0] + b[0]) in text for a, b in zip(characters, characters[1:], strict=False)]
            shared = pairs or [_folded(token[0]) in text]
            yield from (one.span() for n, one in enumerate(characters) if not any(shared[max(n - 1, 0) : n + 1]))
        elif _folded(token[0]) not in words:
            yield token.span()


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().replace(",", ".")
