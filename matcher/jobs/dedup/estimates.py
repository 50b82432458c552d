"""What a dedup result says about itself: how many records have a duplicate, and how often a join is right."""

import numpy as np

from offermatch.jobs.dedup.grouping import Graph
from offermatch.model.calibration.curve import Calibration

_WORTH_A_LOOK, _LOWEST_LINE, _HIGHEST_LINE = 300, 0.003, 0.05  # pairs, and probabilities; set by hand
_Range = tuple[float, float] | None


def doubtful_line(probabilities: np.ndarray, listings: int, marks: int) -> float:
    """The probability from which a pair is worth a look. It is lower in a clean catalog, whose list would be short."""
    wanted = min(listings // 10, _WORTH_A_LOOK) + marks
    last = np.partition(probabilities, -wanted)[-wanted] if 0 < wanted <= len(probabilities) else 1
    return float(np.clip(last, _LOWEST_LINE, _HIGHEST_LINE))


def duplicated_share(graph: Graph) -> float:
    """Each record counts with its likeliest pair, and in full if it has an identical copy."""
    likeliest, sizes, playing = np.zeros(len(graph.nodes)), graph.nodes.sizes, np.flatnonzero(graph.probabilities)
    np.maximum.at(likeliest, graph.ends[playing].ravel(), graph.probabilities[playing].repeat(2))
    return round(float(np.where(sizes > 1, sizes, likeliest).sum() / max(sizes.sum(), 1)), 4)


def joined_precision(
    stated: np.ndarray, marked: int, calibration: Calibration, is_measured: bool
) -> tuple[float | None, _Range, _Range]:
    """Of the pairs with these probabilities and of `marked` right ones; its interval if measured, and in any case."""
    stated = stated[stated > 0]  # 0 is no probability: such a pair was never in play
    if not len(stated):
        return (1.0, (1.0, 1.0), (1.0, 1.0)) if is_measured and marked else (None, None, None)
    mean, interval = calibration.expected(stated, np.ones(len(stated)))
    shares = mean, *interval
    precision, low, high = (round(float(share * len(stated) + marked) / (len(stated) + marked), 4) for share in shares)
    return precision, (low, high) if is_measured else None, (low, high)
