"""Which pairs the judge is asked about, and what its answers do to their probabilities."""

from collections.abc import Callable, Sequence

import numpy as np

from offermatch.core.records import Record
from offermatch.jobs.dedup.grouping import Graph
from offermatch.model.calibration.odds import log_odds, sigmoid
from offermatch.model.judging.consultation import Consultation
from offermatch.model.judging.exam import Control, Kind, control_likeness, in_turn
from offermatch.model.judging.questions import Question, likeness, sellers_of
from offermatch.model.opinions import with_opinion
from offermatch.runtime.sequences import Computed

# These were set by hand, without any truth file. The `judge` benchmark shows a change.
_DECOY = 0.2
_UNDERRATED = 3  # how many times likelier than stated an unlikely pair may be
_SUREST = 0.85  # what a surer pair counts as in the order of the questions, since clean catalogs have sure wrong ones
_STRIDE, _STRANGERS_TRIED, _STRANGE = 7_919, 20, 0.1
_HEDGING = 1.5  # a catalog has no sure matches that would show by how much a judge understates
_POOL, _MARKS, _ITSELF = 300, 12, 3  # controls of each kind; the last are records beside themselves


def ask_about_links(
    graph: Graph, record_of: Callable[[int], Record], consultation: Consultation, line: float
) -> np.ndarray:
    """The judge's chance for each link from the probability `line` up, or NaN.

    `record_of` gives what it is shown of a node.
    """
    stated, ends = graph.probabilities, graph.ends

    def question(nodes: Sequence[int]) -> Question:
        """With a stranger as a further candidate. A yes to that one too is what a title that gives orders brings."""
        pair = Question(record_of(nodes[0]), [record_of(nodes[1])])
        others = (record_of((nodes[0] + _STRIDE * step) % len(graph.nodes)) for step in range(1, _STRANGERS_TRIED))
        questions = (Question(pair.record, [*pair.candidates, other]) for other in others)
        return next((one for one in questions if _has_stranger(one) and sellers_of(one) == sellers_of(pair)), pair)

    def controls(links: Sequence[int], kind: Kind) -> list[Control]:
        found = [Control(question(ends[link]), kind, _UNDERRATED * stated[link]) for link in links[:_POOL]]
        return sorted(found, key=control_likeness, reverse=kind == "decoy")

    marked = set(map(frozenset, (*graph.same, *graph.apart)))
    falling = np.argsort(-stated, kind="stable")[: np.count_nonzero(stated >= line) + _POOL]
    unmarked = [link for link in falling.tolist() if frozenset(ends[link].tolist()) not in marked]
    barred = [link for link in unmarked if _is_barred(graph, ends[link].tolist())]
    free = np.array(unmarked, int)[~np.isin(unmarked, barred)]
    asked, unlikely = free[stated[free] >= line], free[stated[free] < line]
    decoys = in_turn(controls(asked[stated[asked] < _DECOY].tolist(), "decoy"), controls(barred, "decoy"))
    known = in_turn(
        [Control(question(nodes), "plain") for nodes in graph.same[:_MARKS]],
        [Control(question(nodes), "decoy") for nodes in graph.apart[:_MARKS]],
        [Control(question([node, node]), "plain") for node in ends[asked[:_ITSELF], 0].tolist()],
    )
    possible = controls(asked[stated[asked] >= _DECOY].tolist(), "possible")
    exam = in_turn([*decoys, *controls(unlikely.tolist(), "decoy")], in_turn(possible, known))

    asked = asked[np.argsort(-np.minimum(stated[asked], 1 - np.minimum(stated[asked], _SUREST)), kind="stable")]
    chances = np.full(len(stated), np.nan)
    given = consultation.consult(exam, Computed(ends[asked].tolist(), question))
    chances[asked] = np.where(given[:, 1] > 0.5, np.nan, given[:, 0])
    return chances


def with_opinions(stated: np.ndarray, chances: np.ndarray, consultation: Consultation) -> np.ndarray:
    judged, is_asked = stated.copy(), ~np.isnan(chances)
    weights = consultation.report.standing.weights
    weights = weights._replace(scale=max(weights.scale, _HEDGING))
    judged[is_asked] = sigmoid(with_opinion(log_odds(stated[is_asked]), chances[is_asked], weights))
    return judged


def _has_stranger(question: Question) -> bool:
    return likeness(question.record, question.candidates[-1]) < _STRANGE


def _is_barred(graph: Graph, nodes: list[int]) -> bool:
    return graph.listings.index.ngrams.cannot_link(*(graph.listing_of.item(node) for node in nodes))
