"""The few lines that end a training run: what to expect of the model."""

from typing import Any

from offermatch.thresholds import DEFAULT_PRECISION

_ENOUGH_TO_MEASURE = 200


def summary(products: int, matches: int, marks: int, expected: dict[str, Any]) -> str:
    lines = [f"Trained on {products:,} products and {matches:,} confirmed matches."]
    if marks:
        lines.append(f"Dedup and compare also learned from {marks:,} marked pairs.")
    if not expected:
        lines.append("Without confirmed matches, precision is an estimate carried over from other catalogs.")
        lines.append("Check a sample of the automatic matches, and train again with --matches to have it measured.")
        return "\n".join(lines)
    outcome = "none was matched automatically"
    if expected["precision"] is not None:
        outcome = (
            f"{expected['automated']:.0%} were matched automatically, at a precision of {expected['precision']:.1%}"
        )
    lines.append(f"Of {expected['offers']:,} held-out offers, {outcome} (asked for: {DEFAULT_PRECISION:.0%}).")
    lines.append("That assumes offers like these, and that at least one in five has no product in the catalog.")
    if expected["offers"] < _ENOUGH_TO_MEASURE:
        lines.append("With so few matches these figures are rough, and the threshold errs on the careful side.")
    return "\n".join(lines)


def comparison(compared: dict[str, Any]) -> str:
    """Of a retrained model with the one before it."""
    what = "synthetic offers, made from the catalog," if compared["made"] else "recent decisions"
    lines = [f"\nOn {compared['offers']:,} {what} that neither model was trained on:", f"{'old':>36}{'new':>7}"]
    for key, name in (("first", "right product first"), ("matched", "matched rightly"), ("wrong", "matched wrongly")):
        lines.append(f"  {name:<27}{compared['old'][key]:>7,}{compared['new'][key]:>7,}")
    if compared["made"]:
        lines.append("Synthetic offers are easier than real ones. From 25 new decisions on, a fifth of those is used.")
    return "\n".join(lines)
