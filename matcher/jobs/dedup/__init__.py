"""Finding the records of a catalog that are one product."""
