"""Starting a study, and following it."""
