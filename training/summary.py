"""The few lines that end a training run: what to expect of the model."""

from typing import Any

from offermatch.model.calibration.curve import DEFAULT_PRECISION

_ENOUGH_TO_MEASURE = 200


def summary(products: int, matches: int, judged: int, marks: int, expected: dict[str, Any]) -> str:
    lines = [f"Trained on {products:,} products and {matches:,} confirmed matches."]
    if judged:
        lines.append(f"It also learned from {judged:,} answers of a judge, which the figures below take to be right.")
    if marks:
        lines.append(f"Dedup and compare also learned from {marks:,} marked pairs.")
    if not expected:
        lines.append("Without confirmed matches, precision is an estimate carried over from other catalogs.")
        lines.append("To measure it, run `offermatch feed` and then `offermatch audit`, or train with --matches.")
        return "\n".join(lines)
    outcome = "none was matched automatically"
    if expected["precision"] is not None:
        outcome = (
            f"{expected['automated']:.0%} were matched automatically, at a precision of {expected['precision']:.1%}"
        )
    lines.append(f"Of {expected['offers']:,} held-out offers, {outcome} (asked for: {DEFAULT_PRECISION:.0%}).")
    lines.append("That holds for a file in which one offer in five has no product. Where more have none, fewer match.")
    if expected["offers"] < _ENOUGH_TO_MEASURE:
        lines.append("With so few matches these figures are rough, and the threshold errs on the careful side.")
    return "\n".join(lines)
