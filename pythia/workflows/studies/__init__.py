"""Planning, running and reading a study."""
