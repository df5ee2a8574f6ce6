"""Selectors that rank features without fitting a classifier.

Each filter has its own module. Its base class is in `base` or in one of the ``*_filter`` modules.
"""
