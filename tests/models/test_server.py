import threading
import traceback

import pytest

from pythia.errors import BadInput, ModelUnavailable
from pythia.models.server import Server
from pythia.settings import Settings, save_settings
from tests.support.scripted_ollama import EMBEDDER, Scripted, ScriptedModel, ScriptedOllama


def test_models_are_listed_with_what_they_can_do(server):
    assert [(model.name, model.thinking, model.context_limit) for model in server.models()] == [
        ("gemma4:e4b", "optional", 131072),
        ("gpt-oss:20b", "always", 131072),
        ("plain:latest", "never", 8192),
    ]
    assert [model.name for model in server.embedders()] == [EMBEDDER]


def test_listing_again_describes_no_model_again(server, ollama):
    server.models()
    ollama.traffic.clear()
    assert len(Server(ollama.url).models()) == 3
    assert "/api/show" not in [path for path, _, _ in ollama.traffic]


def test_any_smollm2_is_a_demo_model():
    with ScriptedOllama(models=["llama3", "pythia-demo:360m", "smollm2:1.7b"]) as ollama:
        assert [model.demo for model in Server(ollama.url).models()] == [False, True, True]


def test_an_unknown_model_is_answered_with_those_installed(server):
    assert server.model("Plain").name == "plain:latest"
    with pytest.raises(ModelUnavailable, match=r"called llama9.*gpt-oss:20b, plain:latest"):
        server.model("llama9")


def test_cloud_models_and_remote_stubs_are_never_offered_or_named(server, ollama, question):
    ollama.models["big:120b-cloud"] = ScriptedModel("big:120b-cloud")
    ollama.models["stub:latest"] = ScriptedModel("stub", remote_host="https://cloud.example")
    ollama.traffic.clear()
    assert len(server.models()) == 3
    with pytest.raises(ModelUnavailable, match="no local model"):
        server.model("stub")
    in_the_cloud = question().but(model=question().model.but(name="big:120b-cloud"))
    for use in (
        lambda: server.model("big:120b-cloud"),
        lambda: server.pull("big:cloud", print),
        lambda: server.chat(in_the_cloud),
        lambda: server.embed(in_the_cloud.model, ["cough"]),
    ):
        with pytest.raises(BadInput, match="cloud"):
            use()
    assert not any(body for _, _, body in ollama.traffic)


def test_a_model_that_became_a_remote_stub_is_not_forwarded_to(server, ollama, question):
    ollama.models["plain:latest"].remote_host = "https://cloud.example"
    with pytest.raises(ModelUnavailable, match="no longer installed"):
        server.chat(question())


def test_no_proxy_or_api_key_is_used(ollama, question, monkeypatch):
    with ScriptedOllama() as proxy:
        for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, proxy.url)
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("OLLAMA_API_KEY", "made-up")
        assert Server(ollama.url).chat(question()).text == "No"
    assert proxy.traffic == []
    assert not any("authorization" in headers for _, headers, _ in ollama.traffic)


def test_a_redirect_is_not_followed(server, ollama, question):
    with ScriptedOllama() as other:
        ollama.reply = lambda _: Scripted(status=307, headers={"Location": f"{other.url}/api/chat"})
        with pytest.raises(ModelUnavailable, match="307"):
            server.chat(question())
    assert other.traffic == []


def test_an_old_server_is_sent_no_note(ollama, question):
    ollama.version = "0.9.6"
    with pytest.raises(ModelUnavailable, match=r"0\.9\.6.*too old"):
        Server(ollama.url).chat(question())
    assert ollama.requests == []


def test_nothing_is_left_to_the_servers_defaults(ollama, question):
    save_settings(Settings(model_threads=3))
    Server(ollama.url).chat(question(seed=5, effort="high", json_schema={"type": "object"}))
    assert ollama.requests[0] == {
        "model": "plain:latest:local",
        "messages": [{"role": "user", "content": "Any cough?"}],
        "format": {"type": "object"},
        **dict.fromkeys(["stream", "truncate", "shift", "think"], False),
        "options": {
            "num_ctx": 2048,
            "num_predict": 8,
            "temperature": 0,
            "seed": 5,
            "repeat_penalty": 1,
            "num_thread": 3,
        },
    }


@pytest.mark.parametrize(
    ("model", "effort", "think"),
    [
        ("plain", "off", False),
        ("gpt-oss", "off", "low"),
        ("gpt-oss", "high", "high"),
        ("gemma4", "off", False),
        ("gemma4", "low", True),
    ],
)
def test_the_answers_own_token_is_scored_however_the_model_thinks(
    server, ollama, question, model, effort, think
):
    ollama.reply = lambda _: Scripted("\nYes", thinking="Yes or No? Fièvre. " * 50)
    reply = server.chat(question(model=model, effort=effort, with_probabilities=True))
    assert ollama.requests[0]["think"] == think
    assert (reply.text, reply.outcome, reply.alternatives) == ("\nYes", "complete", {"Yes": 1})


def test_probabilities_are_not_taken_from_the_thinking(server, ollama, question):
    ollama.reply = lambda _: Scripted("Yes", {"Yes": 0.7, "No": 0.2}, thinking="Yes, Yes.")
    reply = server.chat(question(model="gpt-oss", with_probabilities=True))
    assert reply.alternatives == pytest.approx({"Yes": 0.7, "No": 0.2})


def test_changing_the_effort_does_not_reload_the_model(server, ollama, question):
    for effort in ("off", "high"):
        server.chat(question(model="gemma4", effort=effort))
    first, second = (body["options"] for body in ollama.requests)
    assert first["num_ctx"] == second["num_ctx"] > second["num_predict"] > first["num_predict"]


def test_thinking_without_end_gives_no_answer(server, ollama, question):
    ollama.reply = lambda _: Scripted("Yes", thinking="Yes " * 3000)
    reply = server.chat(question(model="gpt-oss", with_probabilities=True))
    assert (reply.text, reply.outcome, reply.alternatives) == ("", "cut_off", {})


def test_a_reply_that_is_not_done_is_cut_off(server, ollama, question):
    ollama.reply = lambda _: Scripted("a a a", done=False)
    assert server.chat(question()).outcome == "cut_off"


def test_an_over_long_request_is_reported_and_not_retried(server, ollama, question):
    assert server.chat(question("word " * 3000)).outcome == "too_long"
    assert len(ollama.requests) == 1


def test_a_busy_or_failing_server_is_retried(server, ollama, question, monkeypatch):
    monkeypatch.setenv("PYTHIA_RETRY_SECONDS", "5")
    replies = [Scripted(status=503), Scripted(status=500), Scripted(hang_up=True), "Yes"]
    ollama.reply = lambda _: replies.pop(0)
    assert server.chat(question()).text == "Yes"


def test_a_restart_is_ridden_out(server, ollama, question, monkeypatch):
    monkeypatch.setenv("PYTHIA_RETRY_SECONDS", "10")
    ollama.__exit__()
    threading.Timer(0.1, ollama.__enter__).start()
    assert server.chat(question()).text == "No"


def test_a_request_that_timed_out_is_tried_again(server, ollama, question, monkeypatch):
    monkeypatch.setattr("pythia.models.client.ANSWER_SECONDS", 0.3)
    ollama.delay = 2
    with pytest.raises(ModelUnavailable, match="not answering"):
        server.chat(question())
    assert len(ollama.requests) == 2


@pytest.mark.parametrize("status", [400, 500])
def test_a_lasting_fault_is_told_without_the_servers_words(server, ollama, question, status):
    note = "Patient has a rare rash."
    ollama.reply = lambda body: Scripted(body["messages"][0]["content"], status=status)
    with pytest.raises(ModelUnavailable, match=f"error {status}") as caught:
        server.chat(question(note))
    assert "rash" not in "".join(traceback.format_exception(caught.value))


def test_a_model_too_large_for_the_machine_is_named_as_the_cause(server, ollama, question):
    ollama.reply = lambda _: Scripted("model requires more system memory", status=500)
    with pytest.raises(ModelUnavailable, match="too little memory"):
        server.chat(question())


def test_the_gpu_share_is_known_once_a_model_is_loaded(server, question):
    request = question(model="gpt-oss")
    assert server.gpu_share(request.model) is None
    server.chat(request)
    assert server.gpu_share(request.model) == 0.75


def test_pulling_reports_bytes_and_installs(server):
    seen = []
    server.pull("llama3:8b", lambda *progress: seen.append(progress))
    assert seen == [(0, 1000), (500, 1000), (1000, 1000)]
    assert server.model("llama3:8b").name == "llama3:8b"
    with pytest.raises(ModelUnavailable, match="could not install missing"):
        server.pull("missing", print)
