"""Counts, intervals and comparisons, as pure functions."""
