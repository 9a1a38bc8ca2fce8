"""An encoder with a two-class head."""

import math
import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch
import transformers
from safetensors import SafetensorError

from pythia.detectors.bert.hardware import best_device, enough_memory, half_precision, passes
from pythia.detectors.bert.windows import Example, Window
from pythia.errors import BadInput
from pythia.values import Value

_LOCAL_DATA_ONLY = {"local_files_only": True, "trust_remote_code": False}
_PAPER_SIZE = 768 * 12  # Bio_ClinicalBERT's width and depth
_LARGEST_SCALING = 4


class Recipe(Value):
    """The defaults are the paper's."""

    learning_rate: float = 2e-5
    batch_size: int = 8
    weight_decay: float = 0.01
    max_epochs: int = 5
    patience: int = 2

    def batches(self, examples: Sequence[Example]) -> int:
        return math.ceil(len(examples) / self.batch_size)


def recipe_for(folder: Path) -> Recipe:
    """The paper's, with larger steps for a smaller encoder, which would hardly learn otherwise."""
    with _loading(folder):
        config = transformers.AutoConfig.from_pretrained(folder, **_LOCAL_DATA_ONLY)
    size = getattr(config, "hidden_size", 0) * getattr(config, "num_hidden_layers", 0)
    smaller_by = min(max(_PAPER_SIZE / (size or _PAPER_SIZE), 1), _LARGEST_SCALING)
    return Recipe(learning_rate=Recipe().learning_rate * smaller_by)


def load_tokenizer(folder: Path) -> Any:
    with _loading(folder):
        config = transformers.AutoConfig.from_pretrained(folder, **_LOCAL_DATA_ONLY)
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **_LOCAL_DATA_ONLY)
        if tokenizer.pad_token_id is None or not tokenizer.is_fast:
            raise ValueError("windows need padding and character offsets")
    positions = getattr(config, "max_position_embeddings", math.inf)
    tokenizer.model_max_length = min(tokenizer.model_max_length, positions)
    return tokenizer


class Network:
    def __init__(self, folder: Path, tokenizer: Any, recipe: Recipe, seed: int) -> None:
        self.tokenizer = tokenizer
        self._recipe = recipe
        self._shuffler = random.Random(seed)
        torch.manual_seed(self._shuffler.getrandbits(32))
        self._device = best_device()
        with _loading(folder):
            config = transformers.AutoConfig.from_pretrained(
                folder, num_labels=2, **_LOCAL_DATA_ONLY
            )
            if self._device == "cpu":
                # Only without this dropout can a CPU use its fused attention, at half the cost.
                config.attention_probs_dropout_prob = config.attention_dropout = 0.0
            model = transformers.AutoModelForSequenceClassification.from_pretrained(
                folder,
                config=config,
                ignore_mismatched_sizes=True,  # a head that was trained for another task
                **_LOCAL_DATA_ONLY,
            )
        # A few hundred notes use little of the vocabulary, yet each step would rewrite all of it.
        model.get_input_embeddings().requires_grad_(False)
        with enough_memory():
            self._model = model.float().to(self._device)

    def train(self, examples: Sequence[Example], on_batch: Callable[[], None]) -> Iterator[int]:
        """Yields the number of each epoch as it ends."""
        recipe, order = self._recipe, list(examples)
        sizes = Counter(example.label for example in examples)
        weights = [len(examples) / (2 * max(sizes[label], 1)) for label in (False, True)]
        optimiser = self._optimiser()
        schedule = transformers.get_linear_schedule_with_warmup(
            optimiser, 0, recipe.max_epochs * recipe.batches(examples)
        )
        for epoch in range(1, recipe.max_epochs + 1):
            self._shuffler.shuffle(order)
            for start in range(0, len(order), recipe.batch_size):
                with enough_memory():
                    self._add_gradient(order[start : start + recipe.batch_size], weights)
                    torch.nn.utils.clip_grad_norm_(self._model.parameters(), 1.0)
                    optimiser.step()
                optimiser.zero_grad()
                schedule.step()
                on_batch()
            yield epoch

    def highest(self, notes: Sequence[Sequence[Window]]) -> list[tuple[float, Window]]:
        """For each note's windows, the one that most suggests the concept, with its log-odds."""
        self._model.eval()
        windows = [window for note in notes for window in note]
        log_odds = torch.zeros(len(windows))
        # One block for all passes, so that the weights are converted once.
        with torch.no_grad(), half_precision(self._device), enough_memory():
            for part in self._passes(windows):
                logits = self._logits([windows[position] for position in part])
                log_odds[part] = (logits[:, 1] - logits[:, 0]).cpu()
        by_note = log_odds.split([len(note) for note in notes])
        return [
            (float(scores.max()), note[int(scores.argmax())])
            for note, scores in zip(notes, by_note, strict=True)
        ]

    def _add_gradient(self, batch: Sequence[Example], weights: list[float]) -> None:
        # A maximum passes its gradient to one window alone, so the others need no backward pass.
        windows = [
            self.highest([each.windows])[0][1] if len(each.windows) > 1 else each.windows[0]
            for each in batch
        ]
        labels = torch.tensor([int(example.label) for example in batch], device=self._device)
        self._model.train()
        for part in self._passes(windows):
            total = torch.nn.functional.cross_entropy(
                self._logits([windows[position] for position in part]),
                labels[part],
                weight=torch.tensor(weights, device=self._device),
                reduction="sum",  # torch's weighted mean would cancel the weights within a batch
            )
            (total / self._recipe.batch_size).backward()

    def _passes(self, windows: Sequence[Window]) -> list[list[int]]:
        lengths = [len(window.tokens) for window in windows]
        return passes(lengths, self._device, self._recipe.batch_size)

    def _logits(self, windows: Sequence[Window]) -> Any:
        rows = {"input_ids": [window.tokens for window in windows]}
        padded = self.tokenizer.pad(rows, return_tensors="pt")
        with half_precision(self._device):
            return self._model(**padded.to(self._device)).logits.float()

    def _optimiser(self) -> Any:
        parameters = [each for each in self._model.parameters() if each.requires_grad]
        matrices = [parameter for parameter in parameters if parameter.ndim > 1]
        biases_and_norms = [parameter for parameter in parameters if parameter.ndim <= 1]
        return torch.optim.AdamW(
            [{"params": matrices}, {"params": biases_and_norms, "weight_decay": 0.0}],
            lr=self._recipe.learning_rate,
            weight_decay=self._recipe.weight_decay,
            fused=True,
        )


@contextmanager
def _loading(folder: Path) -> Iterator[None]:
    # It would warn at every fold that the head is new.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError, RuntimeError, UnpicklingError, SafetensorError) as error:
        raise BadInput(
            f"The encoder in {folder} cannot be loaded: choose an undamaged BERT-like encoder "
            "that needs no code of its own."
        ) from error
