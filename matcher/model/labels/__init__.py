"""Which offers a person's label holds for."""
