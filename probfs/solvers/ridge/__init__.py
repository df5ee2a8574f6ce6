"""The solver for any `Loss` under a ridge penalty."""
