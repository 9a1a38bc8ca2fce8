"""Notes, concepts and labels: reading them and splitting them."""
