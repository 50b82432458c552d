"""From candidates to probabilities and reasons."""
