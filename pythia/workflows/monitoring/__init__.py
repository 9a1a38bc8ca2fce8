"""Watching a detector at work: whether its notes have drifted, and what an audit finds."""
