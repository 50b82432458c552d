"""Measurements of offermatch on real data. They are not installed with the package."""
