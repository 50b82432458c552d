"""Measuring a model on offers whose products are known. Nothing here needs torch."""
