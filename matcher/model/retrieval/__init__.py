"""Indexes that propose candidates."""
