"""`googol.toml`."""

import pytest

from rmi.errors import InvalidRequest
from rmi.settings import setting


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (b'ai-url = "hunter2"', "'ai-url' in .* Did you mean ai_url"),
        (b'colour = "hunter2"', "'colour' in .* reader_token"),
        (b'[googol]\nai_model = "hunter2"', r"\[googol\].*top level, as in ai_model"),
        (b'[ai]\nkey = "hunter2"', r"\[ai\].*as in ai_key"),
        (b"ai_key = 7", "in quotes"),
        ('ai_key = "hunter2"'.encode("utf-16"), "Save it as UTF-8"),
        ('ai_key = "hunter2"'.encode("utf-16-le"), "Save it as UTF-8"),
        ('ai_key = "hunter2é"'.encode("cp1252"), "Save it as UTF-8"),
    ],
)
def test_a_mistake_in_the_file_is_named(tmp_path, content, advice):
    (tmp_path / "googol.toml").write_bytes(content)
    with pytest.raises(InvalidRequest, match=advice) as error:
        setting(tmp_path, "reader_token")
    assert "hunter2" not in str(error.value)


def test_the_environment_comes_before_the_file(tmp_path, monkeypatch):
    (tmp_path / "googol.toml").write_text('\ufeffGOOGOL_ADMIN_TOKEN = "a"\nreader_token = "r"')
    monkeypatch.delenv("GOOGOL_ADMIN_TOKEN", raising=False)
    monkeypatch.setenv("GOOGOL_READER_TOKEN", "e")
    assert (setting(tmp_path, "admin_token"), setting(tmp_path, "reader_token")) == ("a", "e")
