"""A data set and its studies as one file, and back."""
