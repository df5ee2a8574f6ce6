"""The estimator decorator, `Selector` and `Selection`."""
