"""Workers, locks, progress and spools. Nothing here knows what a product is."""
