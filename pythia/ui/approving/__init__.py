"""The parts of the Approve page."""
