"""Measures how far rounding can move a reference's results. docs/kernels.md has the method."""
