"""What a whole file shows about its sellers. file.py shows the steps."""
