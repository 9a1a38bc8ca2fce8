"""Putting detectors to work on unlabelled notes, in batches that survive any interruption."""
