"""The board report: one HTML file with no script, which opens offline and prints."""
