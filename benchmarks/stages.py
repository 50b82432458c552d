"""Where the processor time of `match_many` goes."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pkgutil import resolve_name
from typing import Any
from unittest.mock import patch

from offermatch.core.records import Offer
from offermatch.engine import Matcher

_STAGES = {
    "Parsing the offer": ("offermatch.model.retrieval.candidates.pack",),
    "Tokenizer and encoder": ("offermatch.model.encoding.encoder.Encoder.encode",),
    "HNSW": ("offermatch.model.retrieval.vectors.VectorIndex.search",),
    "N-gram search and pair evidence": ("offermatch._native.retrieve", "offermatch.model.scoring.candidate_features"),
    "Ranker": ("offermatch.model.ranking.ranker.Ranker.score",),
    "Fetching products": ("offermatch.store.catalog.Catalog.at_rows",),
    "Grounds for the reasons": ("offermatch.model.scoring.grounds",),
}


def microseconds_by_stage(matcher: Matcher, offers: Sequence[Offer]) -> dict[str, int]:
    spent: dict[str, list[float]] = defaultdict(list)

    def timed(stage: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def run(*arguments: Any, **named: Any) -> Any:
            start = time.thread_time()
            result = function(*arguments, **named)
            spent[stage].append(time.thread_time() - start)
            return result

        return run

    with ExitStack() as patches:
        for stage, names in _STAGES.items():
            for name in names:
                patches.enter_context(patch(name, timed(stage, resolve_name(name))))
        start = time.process_time()
        matcher.match_many(offers)
        total = time.process_time() - start
    seconds = {stage: sum(spent[stage]) for stage in _STAGES}
    seconds |= {"The rest": total - sum(seconds.values()), "**All**": total}
    return {stage: round(1e6 * value / len(offers)) for stage, value in seconds.items()}
