"""Validating a detector at other sites, while every note stays where it is."""
