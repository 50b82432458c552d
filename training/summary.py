"""The few lines that end a training run: what to expect of the model."""

from typing import Any

from offermatch.model.thresholds import DEFAULT_PRECISION, USUAL_ABSENT

_ENOUGH_TO_MEASURE = 200


def summary(products: int, matches: int, marks: int, expected: dict[str, Any], absent_share: float) -> str:
    lines = [f"Trained on {products:,} products and {matches:,} confirmed matches."]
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
    lines.append("That holds for offers like these where one in five has no product in the catalog.")
    if absent_share > USUAL_ABSENT:
        lines.append(f"Of your matches {absent_share:.0%} have none, so `match` assumes that share, and matches fewer.")
    lines.append("For a seller's whole file use `offermatch feed`, which measures the share.")
    if expected["offers"] < _ENOUGH_TO_MEASURE:
        lines.append("With so few matches these figures are rough, and the threshold errs on the careful side.")
    return "\n".join(lines)
