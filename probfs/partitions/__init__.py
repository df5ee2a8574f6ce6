"""Partitions of the samples into cells, batched over features."""
