"""The files that formats 1 and 2 had in another shape."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from offermatch.model.calibration.odds import USUAL_ABSENT
from offermatch.model.calibration.tallies import Tally


def read(path: Path, training: dict[str, Any]) -> tuple[Path, dict[str, Any]]:
    """The pair classifier's folder, and what calibration.json would hold.

    Their thresholds have a step for nearly every held-out score. Each offer was scored with its product and without,
    so the scores are weighted back to the usual absent share.
    """
    thresholds = json.loads((path / "thresholds.json").read_text())
    stated = np.array([probability for probability, _ in thresholds["probability"]])
    count = stated * (1 - USUAL_ABSENT) + (1 - stated) * USUAL_ABSENT
    held_out = Tally.as_stated(stated, count * min(training["expected"].get("offers", 0) / max(count.sum(), 1), 1))
    return path / "judge", {"held_out": held_out.rows(), "cosine": thresholds["cosine"]}
