"""Getting the most from the processor or graphics card at hand."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch

from pythia.detectors.bert.windows import WINDOW_TOKENS
from pythia.errors import ModelUnavailable

# On a CPU, one more pass costs about as much as this many tokens of padding.
_PASS_TOKENS = 32


def best_device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def half_precision(device: str) -> Any:
    """Twice as quick where bfloat16 is built in, and many times slower where it is emulated."""
    if device == "cuda":
        built_in = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.autocast("cuda", torch.bfloat16, enabled=built_in)
    built_in = device == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.autocast("cpu", torch.bfloat16, enabled=built_in)


def passes(lengths: Sequence[int], device: str, batch_size: int) -> list[list[int]]:
    """The positions of the windows that go through the encoder together, longest first.

    A CPU pays for padding, and would need gigabytes for long windows side by side.
    """
    groups: list[list[int]] = []
    for position in sorted(range(len(lengths)), key=lambda each: -lengths[each]):
        if groups and device == "cpu":
            longest = lengths[groups[-1][0]]
            fits = (len(groups[-1]) + 1) * longest <= WINDOW_TOKENS
            joins = fits and longest - lengths[position] <= _PASS_TOKENS
        else:
            joins = bool(groups) and len(groups[-1]) < batch_size
        if joins:
            groups[-1].append(position)
        else:
            groups.append([position])
    return groups


@contextmanager
def enough_memory() -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError:
        raise ModelUnavailable(
            "The graphics card has too little free memory for BERT: close what else uses it, "
            "such as a model loaded in Ollama, and resume."
        ) from None
