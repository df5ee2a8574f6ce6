"""Tables of cells under a header, before samples and features are identified."""
