"""The `Penalty` abstraction, with one file for each implementation."""
