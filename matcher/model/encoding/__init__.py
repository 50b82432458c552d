"""Running a trained encoder, without torch."""
