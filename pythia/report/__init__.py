"""Figures, tables and the board report, drawn from plain results."""
