"""Recognition of sample annotations by their headings and values."""
