"""The paper's supervised comparator: an encoder fine-tuned for one concept."""
