"""From offers to decisions. pipeline.py shows the stages, and nothing here knows the database."""
