"""The loop that improves a detector on development notes."""
