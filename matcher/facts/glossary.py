"""Words that mean the same, and words that tell products apart: the usual ones, the user's own, and learned ones."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path
from typing import Literal, NamedTuple, Self

from offermatch import _native
from offermatch._native import CONTRAST, MARKER, STATED_MARKER
from offermatch.facts import usual_words
from offermatch.facts.dictionary import Dictionary
from offermatch.facts.notations import in_usual_notation
from offermatch.facts.quantities import parse_quantities
from offermatch.facts.tokens import PARSER
from offermatch.tokenizer import fold

Phrase = tuple[str, ...]  # its tokens' keys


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

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Glossary, (self.entries, self.dictionary, self.ignore_condition)

    @cached_property
    def compiled(self) -> _native.Glossary:
        lines = [(word, *meaning) for word, meanings in self.dictionary.items() for meaning in meanings.items()]
        return _native.Glossary(_meanings(self.entries), lines, self.ignore_condition)


USUAL = Glossary()


@lru_cache(8)
def _meanings(stated: tuple[Entry, ...]) -> list[_Meaning]:
    """The longest first."""
    own = [(phrase_of(one.word), one.relation, phrase_of(one.other)) for one in stated]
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
    phrases = sorted({*same, *scales}, key=lambda phrase: (-len(phrase), phrase))
    led = ((phrase, same.get(phrase, phrase)) for phrase in phrases)
    return [_Meaning(phrase, "".join(leader), tuple(scales.get(leader, ()))) for phrase, leader in led]


def phrase_of(words: str) -> Phrase:
    text = in_usual_notation(fold(words))
    return tuple(PARSER.keys(text, parse_quantities(text)))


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
