"""The published leukemia experiments."""
