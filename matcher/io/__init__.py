"""Files to records, and results to files."""
