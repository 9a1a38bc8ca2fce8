"""A request as Ollama's chat endpoint wants it, and its answer as a reply."""

import math
from collections import defaultdict
from itertools import accumulate

from pythia.models.address import local_only
from pythia.models.client import Json
from pythia.models.messages import Effort, Reply, Request

# Thinking counts against the token limit, so it needs room of its own.
THINKING_TOKENS: dict[Effort, int] = {"off": 0, "low": 2048, "medium": 4096, "high": 8192}
_MOST_ALTERNATIVES = 20


def chat_body(request: Request, machine_options: Json) -> Json:
    effort = _effort(request)
    body: Json = {
        "model": local_only(request.model.name),
        "messages": [message.model_dump() for message in request.messages],
        "stream": False,
        # Left alone, Ollama silently drops the start of a request that does not fit.
        "truncate": False,
        "shift": False,
        # gpt-oss takes a level and ignores a switch; the others take a switch.
        "think": effort if request.model.thinking == "always" else effort != "off",
        "options": {
            "num_ctx": _context(request),
            "num_predict": request.max_tokens + THINKING_TOKENS[effort],
            "temperature": request.temperature,
            "seed": request.seed,
            "repeat_penalty": 1.0,
            **machine_options,
        },
    }
    if request.json_schema is not None:
        body["format"] = request.json_schema
    if request.with_probabilities:
        body |= {"logprobs": True, "top_logprobs": _MOST_ALTERNATIVES}
    return body


def read_reply(answer: Json, seconds: float) -> Reply:
    text = answer.get("message", {}).get("content", "")
    # A model that repeats itself is stopped with no error and no `done`.
    finished = answer.get("done") and answer.get("done_reason") != "length"
    loading = answer.get("load_duration", 0) / 1e9
    return Reply(
        text=text,
        outcome="complete" if finished else "cut_off",
        alternatives=_alternatives(answer.get("logprobs") or [], text),
        # Loading the model happens once, and would spoil estimates made from a few replies.
        seconds=max(seconds - loading, 0.0) if loading > 1 else seconds,
        prompt_tokens=answer.get("prompt_eval_count", 0),
        output_tokens=answer.get("eval_count", 0),
    )


def _effort(request: Request) -> Effort:
    if request.model.thinking == "never":
        return "off"
    if request.model.thinking == "always" and request.effort == "off":
        return "low"
    return request.effort


def _context(request: Request) -> int:
    # The same room at every effort, because a change of context size reloads the model.
    room = 0 if request.model.thinking == "never" else max(THINKING_TOKENS.values())
    return min(request.context + room, request.model.context_limit)


def _alternatives(tokens: list[Json], text: str) -> dict[str, float]:
    """Thinking, channel markers and the answer share one list, with the answer last."""
    answer = text.strip().encode()
    # A token may hold part of a character, so positions are counted in bytes.
    pieces = [bytes(token.get("bytes") or token["token"].encode()) for token in tokens]
    start = b"".join(pieces).rfind(answer)
    if not answer or start < 0:
        return {}
    ends = accumulate(map(len, pieces))
    first = next(token for token, end in zip(tokens, ends, strict=True) if end > start)
    chances: dict[str, float] = defaultdict(float)
    for alternative in first.get("top_logprobs") or [first]:
        chances[alternative["token"]] += math.exp(alternative["logprob"])
    return dict(chances)
