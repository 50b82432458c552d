"""Whether a seller writes in another language than the catalog."""

from collections import Counter
from collections.abc import Sequence

from offermatch.core.records import Offer
from offermatch.facts.dictionary import headwords
from offermatch.facts.parsing import pack
from offermatch.model.catalog import LiveCatalog

# Set by hand, on the titles of the `languages` and `feeds` benchmarks.
_COMMONEST, _FEWEST_USES = 40, 3
_FEWEST_WORDS = 8
_UNKNOWN = 0.7
_TITLES_READ = 300


def is_foreign(catalog: LiveCatalog, titles: Sequence[str]) -> bool:
    """Absent products bring rare words that the catalog lacks. Another language brings common ones too."""
    packed = (pack(Offer(title=title), catalog.glossary) for title in titles[:: 1 + len(titles) // _TITLES_READ])
    words = (word.text for one in packed for word in headwords(one) if word.is_whole)
    uses = Counter(word for word in words if len(word) > 2 or not word.isascii())
    common = [word for word, count in uses.most_common(_COMMONEST) if count >= _FEWEST_USES]
    if len(common) < _FEWEST_WORDS:
        return False
    with catalog.indexes() as indexes:
        unknown = sum(not indexes.ngrams.products.has_word(word) for word in common)
    return unknown >= _UNKNOWN * len(common)
