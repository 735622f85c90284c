import pytest

from halfseen.config import Config, load_config
from halfseen_workers.errors import InputError
from support import ROOT


def load(tmp_path, text, **options):
    (tmp_path / "site.toml").write_bytes(text.encode())
    return load_config(tmp_path / "site.toml", **options)


def test_the_commented_example_holds_the_defaults():
    example = load_config(ROOT / "configs" / "halfseen.toml")
    assert example.model_dump(exclude={"cameras", "state_dir"}) == Config().model_dump(exclude={"cameras", "state_dir"})
    assert load_config(ROOT / "configs" / "air-gapped.toml").models.detector == "builtin"


def test_defaults_are_private():
    assert Config().metrics.address == ("127.0.0.1", 9464)
    assert Config().false_alert_rate == 0.001


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[models]\ndetecter = 'builtin'", "models.detecter: unknown key"),
        ("[[cameras]]\nname = 'a'\nulr = 'rtsp://u:secret@h'", "cameras[0].ulr: unknown key"),
        ("[[cameras]]\nname = 'a'\nurl = 'ftp://u:secret@h'", "cameras[0].url: must start with"),
        ("[[cameras]]\nname = 'a'\nurl = 'x'\n" * 2, "two cameras are named 'a'"),
        ("false_alert_rate = 2", "false_alert_rate: Input should be less than 1"),
        ("false_alert_rate = nan", "false_alert_rate: "),
        ("[metrics]\nlisten = '9464'", "must be HOST:PORT"),
        ("state_dir = /var", "not valid TOML"),
    ],
)
def test_a_mistake_is_named_and_no_password_shown(tmp_path, text, cause):
    with pytest.raises(InputError) as error:
        load(tmp_path, text)
    assert cause in str(error.value)
    assert "secret" not in str(error.value)


def test_a_file_from_windows_reads_the_same(tmp_path):
    text = "false_alert_rate = 0.01\n[[cameras]]\nname = 'Entrée'\nurl = 'RTSP://host/a'\n"
    assert load(tmp_path, "\ufeff" + text.replace("\n", "\r\n")) == load(tmp_path, text)


def test_a_keyword_may_have_capitals():
    assert (
        load_config(None, detector="Builtin", embedder="NONE").models
        == load_config(None, detector="builtin", embedder="none").models
    )


def test_paths_start_at_the_file_and_options_win(tmp_path, monkeypatch):
    monkeypatch.chdir("/")
    config = load(tmp_path, "[models]\ndetector = 'd.onnx'\nembedder = 'e.onnx'", embedder="mine.onnx")
    assert (config.models.detector, config.models.embedder) == (str(tmp_path / "d.onnx"), "/mine.onnx")
