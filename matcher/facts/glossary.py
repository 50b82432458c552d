"""Words that mean the same, and words that tell products apart: the usual ones, the user's own, and learned ones."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Literal, NamedTuple, Self

from offermatch._native import CONTRAST, MARKER, STATED_MARKER, Kind
from offermatch.facts import usual_words
from offermatch.facts.dictionary import Dictionary
from offermatch.facts.notations import in_usual_notation
from offermatch.facts.quantities import parse_quantities
from offermatch.facts.tokens import Token, compounds_of
from offermatch.tokenizer import fold

Phrase = tuple[str, ...]  # its tokens' keys
Scales = dict[str, dict[str, str]]


class Entry(NamedTuple):
    """With no `other`, a "different" word tells a product from any that lacks the word."""

    word: str
    relation: Literal["same", "different"]
    other: str = ""


class _Meaning(NamedTuple):
    phrase: Phrase
    key: str  # shared by all that mean the same
    scales: tuple[str, ...]


@dataclass(frozen=True)
class Glossary:
    entries: tuple[Entry, ...] = ()  # the user's
    dictionary: Dictionary = field(default_factory=dict)
    ignore_condition: bool = False

    def save(self, file: Path) -> None:
        file.write_text(json.dumps(asdict(self)))

    @classmethod
    def load(cls, file: Path) -> Self:
        saved = json.loads(file.read_text()) if file.exists() else {}  # format 1 has none
        return cls(**{**saved, "entries": tuple(map(Entry._make, saved.get("entries", ())))})

    def applied(self, tokens: list[Token]) -> tuple[list[Token], list[tuple[str, Token, Token]]]:
        """The tokens with one key for each meaning, and the scales that they stand on, each with its stretch."""
        meanings, keys, stated, done = self._meanings, [token.key for token in tokens], [], 0
        for start in [row for row, key in enumerate(keys) if key in meanings]:
            for phrase, key, scales in meanings[keys[start]] if start >= done else ():
                end = start + len(phrase)
                if tuple(keys[start:end]) == phrase and _is_whole(tokens, start, end):
                    if phrase != (key,):
                        tokens[start:end] = [_rekeyed(token, key) for token in tokens[start:end]]
                    stated += [(scale, tokens[start], tokens[end - 1]) for scale in scales]
                    done = end
                    break
        return tokens, stated

    @cached_property
    def _meanings(self) -> dict[str, list[_Meaning]]:
        """By their first key, and the longest first."""
        own = [(phrase_of(one.word), one.relation, phrase_of(one.other)) for one in self.entries]
        usual = list(_usual_entries())
        same = leaders((word, other) for word, relation, other in usual if relation == "same")
        parted = [row for row in own if row[1] == "different" and same.get(row[0], row[0]) == same.get(row[2])]
        usual = [row for row in usual if row[1] != "same" or not any(row[2] in ruled for ruled in parted)]
        entries = usual + own
        same = leaders((word, other) for word, relation, other in entries if relation == "same")
        different = [
            (same.get(word, word), same.get(other, other), number >= len(usual))
            for number, (word, relation, other) in enumerate(entries)
            if relation == "different"
        ]
        contrasts = leaders((word, other) for word, other, _ in different if other)
        scales = {word: [f"{CONTRAST} {''.join(leader)}"] for word, leader in contrasts.items()}
        for word, other, is_own in different:
            if not other:
                scales.setdefault(word, []).append(STATED_MARKER if is_own else MARKER)
        meanings: dict[str, list[_Meaning]] = {}
        for phrase in sorted({*same, *scales}, key=lambda phrase: (-len(phrase), phrase)):
            leader = same.get(phrase, phrase)
            meaning = _Meaning(phrase, "".join(leader), tuple(scales.get(leader, ())))
            meanings.setdefault(phrase[0], []).append(meaning)
        return meanings


USUAL = Glossary()


def phrase_of(words: str) -> Phrase:
    text = in_usual_notation(fold(words))
    return tuple(token.key for token in chain.from_iterable(compounds_of(text, parse_quantities(text))[0]))


def _usual_entries() -> Iterator[tuple[Phrase, str, Phrase]]:
    def synonyms(words: str) -> Iterator[tuple[Phrase, str, Phrase]]:
        first, *others = map(phrase_of, words.split(","))
        return ((first, "same", other) for other in others)

    def first(words: str) -> Phrase:
        return phrase_of(words.partition(",")[0])

    for words in (*usual_words.SYNONYMS, *usual_words.MARKERS, *chain.from_iterable(usual_words.CONTRASTS)):
        yield from synonyms(words)
    yield from ((first(words), "different", ()) for words in usual_words.MARKERS)
    yield from ((first(one), "different", first(other)) for one, *rest in usual_words.CONTRASTS for other in rest)


def leaders(pairs: Iterable[tuple[Phrase, Phrase]]) -> dict[Phrase, Phrase]:
    """For each phrase, the first of all that the pairs connect it with."""
    groups: dict[Phrase, list[Phrase]] = {}
    for one, other in pairs:
        kept, gone = groups.setdefault(one, [one]), groups.setdefault(other, [other])
        if kept is not gone:
            kept += gone
            groups |= dict.fromkeys(gone, kept)
    return {phrase: group[0] for phrase, group in groups.items()}


def _is_whole(tokens: list[Token], start: int, end: int) -> bool:
    """Not a piece of a model code, nor the unit of a quantity."""
    first, last = tokens[start], tokens[end - 1]
    if first.kind == Kind.CODE and start and tokens[start - 1].compound == first.compound:
        return False
    if last.kind == Kind.CODE and end < len(tokens) and tokens[end].compound == last.compound:
        return False
    return first.kind != Kind.MEASURE or first.key[0].isdigit()


def _rekeyed(token: Token, key: str) -> Token:
    return token._replace(key=key, kind=Kind.NUMBER if key.isdigit() else Kind.WORD)
