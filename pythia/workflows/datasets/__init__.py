"""Importing data sets, and splitting them."""
