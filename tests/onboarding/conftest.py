from tests.support.timed_models import slow_ollama

__all__ = ["slow_ollama"]
