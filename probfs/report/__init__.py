"""Plots, HTML reports and result files."""
