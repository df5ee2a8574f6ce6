"""Divergences between distributions, and the information measures that are defined by them."""
