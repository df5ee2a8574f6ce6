"""Quantizers, which map the values of each feature to a `Partition`."""
