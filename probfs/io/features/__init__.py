"""Rules, for every format, on which features of a Dataset become annotations."""
