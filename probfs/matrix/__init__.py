"""`FeatureMatrix` and the operations that read dense, sparse and memory-mapped storage without copying it."""
