"""The loop that improves a detector on development notes."""

import os

# Tracing would upload the graph's state, notes and all, and either family of variables can switch
# it on. They go before LangGraph is first imported, because it remembers what it finds.
for _name in [name for name in os.environ if name.startswith(("LANGSMITH_", "LANGCHAIN_"))]:
    del os.environ[_name]
