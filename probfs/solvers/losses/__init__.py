"""The `Loss` abstraction, with one file for each implementation."""
