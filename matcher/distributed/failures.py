"""Ray retries without end by default. Here it gives up, and the error says what failed."""

from typing import Any

import ray

from offermatch.errors import OfferMatchError

RETRIES = 3


def of_shard(result: Any, number: int, shards: int, timeout: float | None = None) -> Any:
    try:
        return ray.get(result, timeout=timeout)
    except ray.exceptions.RayError as error:
        raise OfferMatchError(
            f"Shard {number + 1} of {shards} failed on the cluster, so no result was written: {cause_of(error)}"
        ) from error


def cause_of(error: BaseException) -> str:
    """With the remedy."""
    lines = str(getattr(error, "cause", None) or error).strip().splitlines()
    cause = next((line for line in reversed(lines) if "Error: " in line), lines[0] if lines else "no answer")
    return f"{cause.strip().rstrip('.')}. Check that each node has enough memory and sees the model, and try again."
