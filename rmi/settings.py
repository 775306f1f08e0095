"""Settings: the environment first, then `googol.toml` in the data folder."""

import os
import tomllib
from pathlib import Path

from rmi.errors import InvalidRequest


def setting(data: Path, name: str) -> str | None:
    """For `ai_url`, the variable GOOGOL_AI_URL, or the file's key `ai_url` or `GOOGOL_AI_URL` in either case."""
    if value := os.environ.get(f"GOOGOL_{name.upper()}"):
        return value
    file = data / "googol.toml"
    try:
        table = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError) as error:
        raise InvalidRequest(f"Cannot read {file}: {error}") from error
    for key, value in table.items():
        if key.lower().removeprefix("googol_") == name:
            if not isinstance(value, str):
                raise InvalidRequest(f"{key} in {file} must be text in quotes.")
            return value or None
    return None
