"""Ray can retry without end. Here it gives up, and the error says what failed."""

from typing import Any

import ray

from offermatch.core.errors import OfferMatchError

RETRIES = 3
REMEDY = "Check that each node has enough memory and sees the model, and run the job again."


def of_shard(result: Any, number: int, shards: int, timeout: float | None = None) -> Any:
    try:
        return ray.get(result, timeout=timeout)
    except ray.exceptions.RayError as error:
        raise OfferMatchError(
            f"Shard {number + 1} of {shards} failed on the cluster: {cause_of(error)}. {REMEDY}"
        ) from error


def cause_of(error: Exception) -> str:
    """Ray's own message holds a worker's whole traceback."""
    lines = str(getattr(error, "cause", None) or error).strip().splitlines() or ["no answer"]
    return next((line for line in reversed(lines) if "Error: " in line), lines[0]).strip().rstrip(".")
