"""A weighted sum of named terms. A saved blend lists its terms, so a new term leaves old models as they were."""

from collections.abc import Mapping

import numpy as np

Blend = dict[str, float]


def blended(blend: Blend, terms: Mapping[str, np.ndarray | float]) -> np.ndarray:
    return np.asarray(sum(weight * np.asarray(terms[name], np.float64) for name, weight in blend.items()))


def named(saved: Blend | list[float], format_1_names: str) -> Blend:
    return saved if isinstance(saved, dict) else dict(zip(format_1_names.split(), saved, strict=True))
