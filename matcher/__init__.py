"""Match sellers' offers to a product catalog."""

from typing import TYPE_CHECKING, Any

from offermatch.dedup.results import Cluster, DoubtfulPair, Duplicates, Member
from offermatch.errors import InputError, ModelError, OfferMatchError
from offermatch.formats.sources import Input
from offermatch.records import Candidate, Match, Offer, Product, Verdict

if TYPE_CHECKING:
    from offermatch.engine import Matcher

__all__ = [
    "Candidate",
    "Cluster",
    "DoubtfulPair",
    "Duplicates",
    "Input",
    "InputError",
    "Match",
    "Matcher",
    "Member",
    "ModelError",
    "Offer",
    "OfferMatchError",
    "Product",
    "Verdict",
]


def __getattr__(name: str) -> Any:
    if name == "Matcher":  # imported late, so that `offermatch --help` answers at once
        from offermatch.engine import Matcher

        return Matcher
    raise AttributeError(f"module 'offermatch' has no attribute {name!r}")
