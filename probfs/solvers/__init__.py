"""Losses, penalties and the solvers that combine them."""
