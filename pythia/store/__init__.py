"""The DuckDB store: its migrations and every SQL statement."""
