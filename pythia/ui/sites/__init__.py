"""The parts of the Other sites page."""
