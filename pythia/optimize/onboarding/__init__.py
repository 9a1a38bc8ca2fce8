"""Fitting a detector to a time budget, after the AutoOnboarder paper (arXiv:2610.21218)."""
