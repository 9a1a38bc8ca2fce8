"""Labelling notes, reviewing the labels, and correcting them."""
