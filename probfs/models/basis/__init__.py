"""The `Basis` abstraction, with one file for each implementation."""
