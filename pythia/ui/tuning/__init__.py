"""The Operating point page."""
