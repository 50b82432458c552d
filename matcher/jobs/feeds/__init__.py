"""A seller's file, judged as a whole and remembered. job.py shows the steps."""
