"""Labelling notes, and correcting labels."""
