"""Pythia: validated symptom detectors from a few hundred labelled notes."""
