"""A model in a few figures. They need no index."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from offermatch.model.weighing.profiles import CAREFUL_ABSENT, Profiles
from offermatch.store.store import Store


def training_of(folder: Path) -> dict[str, Any]:
    """The first release did not note when it trained, so its models give the time of their file."""
    file = folder / "training.json"
    written = datetime.fromtimestamp(file.stat().st_mtime, UTC).isoformat(timespec="seconds")
    return {"trained_at": written, "release": "0.1.0", **json.loads(file.read_text())}


def careful_share(training: dict[str, Any]) -> float:
    """The absent share to assume before any feed: that among the matches which training was given, if it is higher."""
    return max(float(training.get("absent_share", 0)), CAREFUL_ABSENT)


def describe(store: Store, training: dict[str, Any]) -> dict[str, str | int | float]:
    labels, feeds, asked = store.training_labels(), store.feeds.all(), training["asked"]
    decisions = store.standing_labels()
    return {
        "trained_at": training["trained_at"],
        "release": training["release"],
        "encoder": asked["encoder"] + " and multilingual" * bool(asked.get("multilingual")),
        "assumed_absent_share": Profiles(store.feeds.profiles(), careful_share(training)).absent_share(""),
        "products": store.product_count(),
        "confirmed_offers": sum(bool(match.product_id) for match in labels.by_number.values()),
        "decisions": len(decisions),
        "decisions_since_training": sum(one.number > training["last_decision"] for one in decisions),
        "feeds": len(feeds),
        "offers_in_feeds": sum(store.feeds.size(feed.seller) for feed in feeds),
    }
