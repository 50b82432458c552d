"""Other matchers and deduplicators, from their own packages: pip install ".[benchmarks]"."""
