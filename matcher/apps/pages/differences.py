"""Highlighting the words in which titles differ."""

import unicodedata
from collections.abc import Iterable, Iterator
from itertools import pairwise

import regex

from offermatch.apps.pages.layout import Html, join, tag
from offermatch.facts.tokens import squeeze
from offermatch.model.ranking.pair import Side
from offermatch.tokenizer.scripts import UNSPACED

# Digits are split from letters, so that WM9140 agrees with WM-9140.
_TOKEN = regex.compile(rf"(?P<unspaced>[{UNSPACED}]+)|\d+(?:[.,]\d+)*|(?:(?![{UNSPACED}])[\p{{L}}\p{{M}}])+|\+")


def highlight(title: str, *others: str) -> Html:
    """`title`, with a mark on each word that any of `others` lacks."""
    pieces = _pieces(title, {span for other in others for span in _lacking(title, other)})
    return join(tag("mark", piece) if place % 2 else piece for place, piece in enumerate(pieces))


def pieces_by_evidence(title: str, side: Side, conflicting: Iterable[str]) -> list[str]:
    """`title` shows the side's record. Every second piece is unexplained, or among the `conflicting` values."""
    parsed, spans, at = side.parsed, [], 0
    missing = {place for token in side.missing for place in range(token.start, token.end)}
    stated = {squeeze(token[0]) for words in conflicting for token in _TOKEN.finditer(words)}
    for token in _TOKEN.finditer(title):
        for word in regex.finditer(
            r"\X" if token["unspaced"] else "(?s).+", title, pos=token.start(), endpos=token.end()
        ):
            piece = squeeze(word[0]) or word[0]
            starts = [one.start for one in parsed.tokens if parsed.squeezed.startswith(piece, one.start)]
            start = next((one for one in starts if one >= at), next(iter(starts), None))
            if start in missing or piece in stated:
                spans.append(word.span())
            at = at if start is None else start + len(piece)
    return _pieces(title, spans)


def _pieces(title: str, spans: Iterable[tuple[int, int]]) -> list[str]:
    """Plain and marked pieces in turn. Neighbouring marks are one."""
    cuts = [0]
    for start, end in sorted(spans):
        if len(cuts) > 1 and title[cuts[-1] : start].strip() in ("", "-"):
            cuts[-1] = end
        else:
            cuts += [start, end]
    return [title[start:end] for start, end in pairwise([*cuts, len(title)])]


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
