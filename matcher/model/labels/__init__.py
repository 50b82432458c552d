"""Which offers a person's label holds for, and what it does to their answers."""
