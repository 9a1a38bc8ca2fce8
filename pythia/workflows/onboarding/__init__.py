"""Fit to hardware: search for the best detector that a time budget allows."""
