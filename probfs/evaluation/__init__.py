"""`evaluate` and `compare`, which fit everything inside the training folds, and their results."""
