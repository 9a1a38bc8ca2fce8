"""The models that Pythia recommends, and the small ones that it can install itself."""

from dataclasses import dataclass, field
from typing import Any

RECOMMENDED_MODEL = "gpt-oss:20b"


@dataclass(frozen=True)
class Recipe:
    """How to turn a Hugging Face repository into an Ollama model."""

    name: str
    title: str
    repository: str
    files: tuple[str, ...]
    create_options: dict[str, Any] = field(default_factory=dict)


_COMMON_FILES = (
    "config.json",
    "special_tokens_map.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "model.safetensors",
)
# A last message from the assistant is left open, for the model to continue.
_CHATML = """{{- range $i, $_ := .Messages }}
{{- $last := eq (len (slice $.Messages $i)) 1 }}<|im_start|>{{ .Role }}
{{ .Content }}{{ if not $last }}<|im_end|>
{{ else if ne .Role "assistant" }}<|im_end|>
<|im_start|>assistant
{{ end }}{{ end }}"""


def _smollm2(size: str) -> Recipe:
    return Recipe(
        name=f"pythia-demo:{size}",
        title=f"the demo model (SmolLM2 {size.upper()})",
        repository=f"HuggingFaceTB/SmolLM2-{size.upper()}-Instruct",
        files=("generation_config.json", *_COMMON_FILES),
        create_options={
            "quantize": "q8_0",
            "template": _CHATML,
            "parameters": {"stop": ["<|im_end|>"]},
        },
    )


DEMO_MODELS = {size: _smollm2(size) for size in ("1.7b", "360m")}
DEFAULT_DEMO = "1.7b"
EMBEDDER = Recipe(
    name="pythia-minilm:l6-v2",
    title="the sentence model (MiniLM)",
    repository="sentence-transformers/all-MiniLM-L6-v2",
    files=("modules.json", "1_Pooling/config.json", "sentence_bert_config.json", *_COMMON_FILES),
)


def is_demo(name: str) -> bool:
    return name.startswith("pythia-demo:") or "smollm2" in name.lower()
