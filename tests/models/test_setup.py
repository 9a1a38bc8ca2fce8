import huggingface_hub
import pytest
import typer
from typer.testing import CliRunner

from pythia.cli.setup import setup
from pythia.errors import BadInput, ModelUnavailable
from pythia.models import private
from pythia.models.setup import set_up
from tests.support.scripted_ollama import EMBEDDER


def quietly(step, fraction):
    pass


@pytest.fixture(autouse=True)
def hub(ollama, monkeypatch):
    def download(repository, name, local_dir, tqdm_class, **_):
        with tqdm_class(total=4, initial=2):
            (local_dir / name).parent.mkdir(parents=True, exist_ok=True)
            (local_dir / name).write_text(name)
        return str(local_dir / name)

    monkeypatch.setenv("OLLAMA_HOST", ollama.url)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)


def created(ollama):
    return [body["model"] for path, _, body in ollama.traffic if path == "/api/create"]


def test_an_empty_ollama_gets_both_models_once_and_no_download_stays(ollama):
    ollama.models.clear()
    fractions = []
    set_up(lambda _, fraction: fractions.append(fraction))
    set_up(quietly)
    assert created(ollama) == ["pythia-minilm:l6-v2", "pythia-demo:1.7b"]
    assert 0.5 in fractions
    assert not list(private.folder().rglob("*.safetensors"))


def test_a_user_with_a_chat_model_gets_only_the_embedder(ollama):
    del ollama.models[EMBEDDER]
    set_up(quietly)
    assert created(ollama) == ["pythia-minilm:l6-v2"]


def test_the_command_installs_a_demo_model_by_size(ollama):
    app = typer.Typer()
    app.command()(setup)
    result = CliRunner().invoke(app, ["--model", "360M"])
    assert created(ollama) == ["pythia-demo:360m"]
    assert "pythia-demo:360m" in result.stdout


def test_an_unknown_size_lists_the_known_ones():
    with pytest.raises(BadInput, match=r"1\.7b, 360m"):
        set_up(quietly, ["7b"])


def test_a_failed_download_gets_a_sentence(monkeypatch):
    def offline(*_, **__):
        raise OSError

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)
    with pytest.raises(ModelUnavailable, match="internet connection"):
        set_up(quietly, ["360m"])


def test_only_blobs_that_no_model_uses_are_removed():
    models = private.folder() / "models"
    used, unused, arriving = (
        "sha256-" + "a" * 64,
        "sha256-" + "b" * 64,
        f"sha256-{'c' * 64}-partial",
    )
    for path in [f"blobs/{used}", f"blobs/{unused}", f"blobs/{arriving}", "manifests/demo/tag"]:
        (models / path).parent.mkdir(parents=True, exist_ok=True)
        (models / path).write_text(used.replace("-", ":"))
    private.remove_unused_blobs()
    assert {path.name for path in (models / "blobs").iterdir()} == {used, arriving}
