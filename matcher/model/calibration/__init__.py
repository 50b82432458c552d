"""Measuring automatic answers by a sample that a person checks."""
