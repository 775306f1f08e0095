"""A process's own settings: the environment first, then `googol.toml` in the data folder."""

import os
import tomllib
from pathlib import Path

from rmi.errors import InvalidRequest

_KEYS = (
    "admin_token",
    "ai_key",
    "ai_model",
    "ai_url",
    "allow_origins",
    "browser",
    "embedding_model",
    "hackernews_allow_network",
    "hackernews_url",
    "key",
    "nameserver",
    "opensearch",
    "reader_token",
)
_LISTS = ("allow_origins", "hackernews_allow_network")
"""These have commas between their items, and in the file may also be arrays."""


def setting(data: Path, name: str) -> str | None:
    """For `ai_url`: the variable GOOGOL_AI_URL, or else the file's key `ai_url` or `GOOGOL_AI_URL`, in either case."""
    assert name in _KEYS, f"add {name} to _KEYS, or the file cannot set it"
    return os.environ.get(f"GOOGOL_{name.upper()}") or _read_file(data / "googol.toml").get(name) or None


def data_folder(given: Path | None = None) -> Path:
    """The given folder, or else GOOGOL_DATA, or else the platform's folder for a user's data."""
    if not (folder := given or os.environ.get("GOOGOL_DATA")):
        import platformdirs

        folder = platformdirs.user_data_dir("googol")
    return Path(folder).expanduser().absolute()


def _read_file(file: Path) -> dict[str, str]:
    try:
        text = file.read_text(encoding="utf-8-sig")
        if "\0" in text:  # UTF-16 with no byte-order mark.
            raise UnicodeError
        table = tomllib.loads(text)
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except UnicodeError:
        raise InvalidRequest(f"{file} is in another encoding, such as UTF-16. Save it as UTF-8.") from None
    except (OSError, ValueError) as error:
        raise InvalidRequest(f"Cannot read {file}: {error}") from error
    values = {}
    for key, value in table.items():
        name = key.lower().removeprefix("googol_")
        if isinstance(value, dict):
            example = _nearest(f"{name}_{next(iter(value), '')}") or "ai_url"
            raise InvalidRequest(f'{file} has a table [{key}]. Put settings at the top level, as in {example} = "…".')
        if name not in _KEYS:
            advice = f"Did you mean {near}?" if (near := _nearest(name)) else f"These are: {', '.join(_KEYS)}."
            raise InvalidRequest(f"{key!r} in {file} is not a setting. {advice}")
        if name in _LISTS and isinstance(value, list) and all(isinstance(item, str) for item in value):
            value = ",".join(value)
        if not isinstance(value, str):
            raise InvalidRequest(f"{key} in {file} must be text in quotes.")
        values[name] = value
    return values


def _nearest(name: str) -> str | None:
    from difflib import get_close_matches

    return next(iter(get_close_matches(name.replace("-", "_").removeprefix("googol_"), _KEYS, 1)), None)
