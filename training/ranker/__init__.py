"""Learning the ranker: the general one that ships, and its fit to one catalog."""
