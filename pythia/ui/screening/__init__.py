"""Screening notes, and auditing the results."""
