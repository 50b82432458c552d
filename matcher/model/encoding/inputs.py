"""Records to token ids, the same in training and in matching."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self

from tokenizers import Tokenizer

from offermatch.core.records import Record, text_of
from offermatch.tokenizer.words import letter_trigrams

# sequence: the tokens in order. set: each once. trigrams: of letters. views: category, title and description apart.
InputForm = Literal["sequence", "set", "trigrams", "views"]
PADDING = -1
VIEW_TOKENS = 32
_MAX_CHARACTERS = 2_000


@dataclass(frozen=True)
class Inputs:
    tokenizer: Tokenizer
    layout: InputForm = "sequence"
    descriptions: bool = False
    categories: dict[str, int] = field(default_factory=dict)  # numbered from 1

    def tokenize(self, records: Sequence[Record]) -> list[list[int]]:
        if self.layout == "views":
            return self._views(records)
        tokens = self._ids([encoded_text(record, self.layout, self.descriptions) for record in records])
        return [sorted(set(ids)) for ids in tokens] if self.layout == "set" else tokens

    def _views(self, records: Sequence[Record]) -> list[list[int]]:
        titles = self._ids([text_of(record)[:_MAX_CHARACTERS] for record in records])
        descriptions = self._ids([record.description[:_MAX_CHARACTERS] for record in records])
        return [
            [
                self.categories.get(record.category.casefold(), 0),
                *(title + [PADDING] * VIEW_TOKENS)[:VIEW_TOKENS],
                *description[:VIEW_TOKENS],
            ]
            for record, title, description in zip(records, titles, descriptions, strict=True)
        ]

    def _ids(self, texts: list[str]) -> list[list[int]]:
        if len(texts) == 1:  # waking the tokenizer's threads would take longer than the work
            return [self.tokenizer.encode(texts[0]).ids]
        return [encoding.ids for encoding in self.tokenizer.encode_batch_fast(texts)]

    def save(self, folder: Path) -> None:
        self.tokenizer.save(str(folder / "tokenizer.json"))
        settings = {"layout": self.layout, "descriptions": self.descriptions, "categories": self.categories}
        (folder / "inputs.json").write_text(json.dumps(settings))

    @classmethod
    def load(cls, folder: Path) -> Self:
        settings = json.loads((folder / "inputs.json").read_text())
        return cls(Tokenizer.from_file(str(folder / "tokenizer.json")), **settings)


def encoded_text(record: Record, layout: InputForm, descriptions: bool) -> str:
    """What the tokenizer is given."""
    text = (f"{text_of(record)} {record.description}" if descriptions else text_of(record))[:_MAX_CHARACTERS]
    return letter_trigrams(text) if layout == "trigrams" else text
