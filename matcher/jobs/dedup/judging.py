"""Which pairs the judge is asked about, and what its answers do to their probabilities."""

from collections.abc import Callable, Sequence

import numpy as np

from offermatch.core.records import Record
from offermatch.jobs.dedup.grouping import Graph
from offermatch.model.calibration.odds import log_odds, sigmoid
from offermatch.model.judging.consultation import Consultation
from offermatch.model.judging.exam import Control, Kind, control_likeness, in_turn
from offermatch.model.judging.opinions import with_opinion
from offermatch.model.judging.questions import Question
from offermatch.runtime.sequences import Computed

# These were set by hand, without any truth file. The `judge` benchmark shows a change.
_WORTH_ASKING, _DECOY, _LIKELY = 0.08, 0.2, 0.5
_SUREST = 0.85  # what a surer pair counts as in the order of the questions, since clean catalogs have sure wrong ones
_POOL, _MARKS = 300, 12  # of each kind


def ask_about_links(graph: Graph, record_of: Callable[[int], Record], consultation: Consultation) -> np.ndarray:
    """The judge's chance for each link, or NaN. `record_of` gives what it is shown of a node."""
    stated, ends = graph.probabilities, graph.ends

    def question(nodes: Sequence[int]) -> Question:
        return Question(record_of(nodes[0]), [record_of(nodes[1])])

    def controls(links: np.ndarray, kind: Kind) -> list[Control]:
        found = [Control(question(ends[link]), kind, stated[link]) for link in links[:_POOL].tolist()]
        return sorted(found, key=control_likeness, reverse=kind == "decoy")

    marked = set(map(frozenset, (*graph.same, *graph.apart)))
    falling = np.argsort(-stated, kind="stable")[: np.count_nonzero(stated)]
    doubtful, unlikely = np.split(falling, [np.count_nonzero(stated >= _WORTH_ASKING)])
    asked = np.array([n for n in doubtful.tolist() if _is_open(graph, ends[n].tolist(), marked)], int)
    decoys = [*controls(asked[stated[asked] < _DECOY], "decoy"), *controls(unlikely, "decoy")]
    peoples = in_turn(
        [Control(question(nodes), "plain") for nodes in graph.same[:_MARKS]],
        [Control(question(nodes), "decoy") for nodes in graph.apart[:_MARKS]],
    )
    exam = in_turn(decoys, in_turn(controls(asked[stated[asked] >= _LIKELY], "likely"), peoples))

    asked = asked[np.argsort(-np.minimum(stated[asked], 1 - np.minimum(stated[asked], _SUREST)), kind="stable")]
    chances = np.full(len(stated), np.nan)
    chances[asked] = consultation.consult(exam, Computed(ends[asked].tolist(), question))[:, 0]
    return chances


def with_opinions(stated: np.ndarray, chances: np.ndarray, consultation: Consultation) -> np.ndarray:
    judged, is_asked = stated.copy(), ~np.isnan(chances)
    weights = consultation.report.standing.weights
    judged[is_asked] = sigmoid(with_opinion(log_odds(stated[is_asked]), chances[is_asked], weights))
    return judged


def _is_open(graph: Graph, nodes: list[int], marked: set[frozenset[int]]) -> bool:
    """Neither a person nor a conflict has settled it."""
    listings = (graph.nodes[node].listing for node in nodes)
    return frozenset(nodes) not in marked and not graph.listings.index.ngrams.cannot_link(*listings)
