"""Asking a model to write something in a schema."""

from collections.abc import Sequence
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from pythia.detectors.requests import context_of
from pythia.models.messages import Message, Model, Reply, Request

Form = TypeVar("Form", bound=BaseModel)


def form_request(
    model: Model, messages: Sequence[Message], form: type[BaseModel], max_tokens: int, step: int = 0
) -> Request:
    """`step` seeds the sampling, so a later round gets a new idea and a replay the same one."""
    return Request(
        model=model,
        messages=tuple(messages),
        context=context_of(model),
        max_tokens=max_tokens,
        effort="low" if model.thinking == "always" else "off",
        temperature=0.7 if step else 0.0,
        seed=step,
        json_schema=form.model_json_schema(),
    )


def filled(form: type[Form], reply: Reply) -> Form | None:
    # Thinking models are not always held to the schema, and may wrap it in other text.
    text = reply.text[reply.text.find("{") : reply.text.rfind("}") + 1]
    try:
        return form.model_validate_json(text)
    except ValidationError:
        return None
