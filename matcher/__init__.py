"""Match sellers' offers to a product catalog."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from offermatch.core.errors import InputError, JudgeError, ModelError, OfferMatchError
from offermatch.core.records import Candidate, Match, Offer, Product, Verdict
from offermatch.io.sources import Input

if TYPE_CHECKING:
    from offermatch.apps.pages.price_report import price_report
    from offermatch.engine import Matcher
    from offermatch.jobs.dedup.results import Cluster, DoubtfulPair, Duplicates, Member
    from offermatch.jobs.feeds.results import Audit, Feed, FeedMatch, SellerSummary
    from offermatch.model.judging.llm import LLM
    from offermatch.model.judging.report import JudgeReport

__all__ = [
    "LLM",
    "Audit",
    "Candidate",
    "Cluster",
    "DoubtfulPair",
    "Duplicates",
    "Feed",
    "FeedMatch",
    "Input",
    "InputError",
    "JudgeError",
    "JudgeReport",
    "Match",
    "Matcher",
    "Member",
    "ModelError",
    "Offer",
    "OfferMatchError",
    "Product",
    "SellerSummary",
    "Verdict",
    "price_report",
]

# These libraries report to their makers unless told otherwise before they are imported, which offermatch does late.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")


def __getattr__(name: str) -> Any:
    if name in __all__:  # imported late, so that `offermatch --help` answers at once
        for module in (
            "model.judging.llm",
            "jobs.dedup.results",
            "jobs.feeds.results",
            "engine",
            "apps.pages.price_report",
        ):
            if found := getattr(import_module(f"offermatch.{module}"), name, None):
                globals()[name] = found
                return found
    raise AttributeError(f"module 'offermatch' has no attribute {name!r}")
