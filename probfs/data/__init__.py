"""Samples and their annotations: outcomes, metadata, datasets, training sets and splits."""
