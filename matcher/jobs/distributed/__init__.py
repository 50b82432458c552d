"""Running batches on a Ray cluster. Needs the `ray` extra."""
