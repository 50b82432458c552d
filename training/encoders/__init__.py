"""The encoders that can be trained."""
