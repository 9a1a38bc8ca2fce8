"""Home: the model, and the studies so far."""
