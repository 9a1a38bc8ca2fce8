import pytest

from pythia.models.messages import Message, Request
from pythia.models.server import Server
from tests.support.scripted_ollama import EMBEDDER, ScriptedModel, ScriptedOllama


@pytest.fixture(autouse=True)
def short_retries(monkeypatch):
    monkeypatch.setenv("PYTHIA_RETRY_SECONDS", "0.2")


@pytest.fixture
def ollama():
    models = [
        "plain",
        ScriptedModel("gpt-oss:20b", thinking="always", context=131072, gpu_share=0.75),
        ScriptedModel("gemma4:e4b", thinking="optional", context=131072),
        ScriptedModel(EMBEDDER, embeds=True),
    ]
    with ScriptedOllama(models=models, slots=4) as running:
        yield running


@pytest.fixture
def server(ollama):
    return Server(ollama.url)


@pytest.fixture
def question(server):
    models = {model.name.split(":")[0]: model for model in server.models()}

    def build(text="Any cough?", model="plain", **changes):
        messages = (Message(role="user", content=text),)
        request = Request(model=models[model], messages=messages, context=2048, max_tokens=8)
        return request.but(**changes)

    return build
