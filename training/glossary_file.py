"""The user's glossary: a table with the columns word, relation and other."""

from offermatch.core.errors import InputError
from offermatch.facts.glossary import Entry, leaders, phrase_of
from offermatch.io.reading import read_rows
from offermatch.io.sources import Source


def read_glossary(source: Source) -> tuple[Entry, ...]:
    entries = {}
    for place, cells in read_rows(source, "glossary", ("word", "relation"), ("other",)):
        word, relation, other = cells["word"], cells["relation"].casefold(), cells["other"]
        if relation not in ("same", "different"):
            raise InputError(f"{place}: the relation is '{cells['relation']}'. Write same or different.")
        if not phrase_of(word) or not (phrase_of(other) or (relation == "different" and not other)):
            raise InputError(f"{place}: '{'other' if phrase_of(word) else 'word'}' has no letter or digit. Fill it in.")
        entries[place] = Entry(word, "same" if relation == "same" else "different", other)
    same = leaders((phrase_of(one.word), phrase_of(one.other)) for one in entries.values() if one.relation == "same")
    for place, (word, relation, other) in entries.items():
        mine, theirs = phrase_of(word), phrase_of(other)
        if relation == "different" and same.get(mine, mine) == same.get(theirs, theirs):
            raise InputError(
                f"{place}: '{word}' and '{other}' cannot be different, because they are read as one word or other "
                "rows make them the same. Remove one of the rows."
            )
    return tuple(entries.values())
