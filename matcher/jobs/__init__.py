"""Work on a stored model: feeds, audits, prices, proposals, dedup, and running them on Ray."""
