"""Signing for a detector, and the report that a governance board reads."""
