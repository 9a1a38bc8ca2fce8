"""The only code that talks to Ollama."""
