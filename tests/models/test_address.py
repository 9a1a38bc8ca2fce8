import pytest

from pythia.errors import ModelUnavailable
from pythia.models.address import is_cloud, ollama_url
from pythia.settings import Settings, save_settings


@pytest.mark.parametrize(
    ("address", "url"),
    [
        ("", "http://127.0.0.1:11434"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (' "0.0.0.0:5000" ', "http://127.0.0.1:5000"),
        (":5000", "http://127.0.0.1:5000"),
        ("LocalHost", "http://localhost:11434"),
        ("http://localhost", "http://localhost:80"),
        ("https://localhost/ollama/", "https://localhost:443/ollama"),
        ("::1", "http://[::1]:11434"),
        ("[::]:5000", "http://[::1]:5000"),
    ],
)
def test_an_address_is_read_as_ollama_reads_it(address, url):
    assert ollama_url(address) == url
    assert ollama_url(url) == url


@pytest.mark.parametrize(
    "address", ["gpu.example", "192.0.2.7:11434", "localhost.example", "localhost@gpu.example"]
)
def test_another_host_is_refused(address):
    with pytest.raises(ModelUnavailable, match="another machine"):
        ollama_url(address)


def test_a_host_named_in_the_settings_is_allowed_and_no_other():
    save_settings(Settings(allowed_ollama_hosts=("GPU.example",)))
    assert ollama_url("gpu.example:8000") == "http://gpu.example:8000"
    with pytest.raises(ModelUnavailable, match="another machine"):
        ollama_url("other.gpu.example")


@pytest.mark.parametrize("address", ["localhost:port", "localhost:99999", "ftp://localhost", "[:"])
def test_an_unreadable_address_gets_a_sentence(address):
    with pytest.raises(ModelUnavailable, match="cannot be read"):
        ollama_url(address)


def test_cloud_names_are_known_by_their_tag():
    assert all(map(is_cloud, ["glm:cloud", "gpt-oss:120b-CLOUD", "gpt-oss:20b:cloud"]))
    assert not any(map(is_cloud, ["cloud", "word-cloud:7b", "gpt-oss:20b"]))
