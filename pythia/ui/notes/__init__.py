"""Bringing in notes, and defining concepts."""
