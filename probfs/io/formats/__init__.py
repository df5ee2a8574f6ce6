"""File formats, one in each module. A new one subclasses `Format` and is added to ``registry.py``."""
