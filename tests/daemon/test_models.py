import hashlib

import pytest

from halfseen import models
from halfseen.config import Config
from halfseen.demo.clip import HOPPER
from halfseen_workers.errors import InputError
from halfseen_workers.recipe import BUNDLE, TRAINED
from support import Handler, halfseen, http_server, refusal

DOWNLOAD = models.Download("maker/model", "net.onnx", hashlib.sha256(b"weights").hexdigest())


def hub(content, requests):
    class Hub(Handler):
        def do_GET(self):
            requests.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(content)

    return http_server(Hub)


def test_a_model_is_fetched_once(state, monkeypatch):
    requests = []
    with hub(b"weights", requests) as url:
        monkeypatch.setenv("HF_ENDPOINT", url)
        assert [models.fetch(DOWNLOAD, state).read_bytes() for _ in range(2)] == [b"weights"] * 2
    assert requests == ["/maker/model/resolve/main/net.onnx"]


def test_a_file_with_the_wrong_hash_is_not_kept(state, monkeypatch):
    with hub(b"a sign-in page", []) as url:
        monkeypatch.setenv("HF_ENDPOINT", url)
        with pytest.raises(InputError, match="wrong SHA-256"):
            models.fetch(DOWNLOAD, state)
    assert not list(state.rglob("*"))


def test_the_real_yunet_passes_the_check_and_becomes_the_default(yunet, state, monkeypatch):
    with hub(yunet.read_bytes(), []) as url:
        monkeypatch.setenv("HF_ENDPOINT", url)
        recipe = models.choose_models(Config(), interactive=True)
    assert (recipe.detector, recipe.embedder) == (str(state / "models" / yunet.name), None)


def test_without_the_hub_a_command_says_so_and_goes_on(hopper_list):
    done = halfseen("identify", HOPPER.path, "--watchlist", hopper_list)
    (line,) = done.stderr.splitlines()
    assert "--detector builtin --embedder none" in line
    assert "halfseen models fetch" in line
    assert f"ALERT {HOPPER.name}" in done.stdout
    assert "could not be fetched" in refusal("models", "fetch")


def test_the_daemon_never_downloads_or_falls_back(clip, tmp_path, monkeypatch):
    requests = []
    (tmp_path / "site.toml").write_text(f"[[cameras]]\nname = 'a'\nurl = '{clip}'")
    with hub(b"", requests) as url:
        monkeypatch.setenv("HF_ENDPOINT", url)
        assert "is missing: run `halfseen models fetch`" in refusal("run", "--config", tmp_path / "site.toml")
    assert requests == []


def test_what_is_shipped_is_small():
    assert BUNDLE.exists()
    assert sum(path.stat().st_size for path in TRAINED.iterdir()) <= 20e6
