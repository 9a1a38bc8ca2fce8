"""Everything that decides whether a note shows a concept."""
