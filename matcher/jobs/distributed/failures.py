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
        lines = str(getattr(error, "cause", None) or error).strip().splitlines() or ["no answer"]
        cause = next((line for line in reversed(lines) if "Error: " in line), lines[0]).strip().rstrip(".")
        raise OfferMatchError(f"Shard {number + 1} of {shards} failed on the cluster: {cause}. {REMEDY}") from error
