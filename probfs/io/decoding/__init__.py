"""Decoding: from bytes to lines, and from lines to cells and numbers."""
