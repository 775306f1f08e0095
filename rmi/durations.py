"""Reading and writing durations as people type them."""

import re

from rmi.errors import InvalidRequest

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_PART = r"(\d+(?:\.\d+)?)\s*(s|m|h|d|w)(?:ec(?:ond)?|in(?:ute)?|our|ay|eek)?s?\s*"


def parse_duration(typed: str) -> float:
    """Seconds in `90`, `15m`, `1h30m` or `2 days`."""
    text = typed.strip().lower()
    if text.replace(".", "", 1).isdecimal():
        text += "s"
    if text.endswith("ms") or not re.fullmatch(f"(?:{_PART})+", text):
        raise InvalidRequest(f"{typed!r} is not a duration. Write it like 30m, 12h or 7d.")
    return sum(float(number) * _SECONDS[unit] for number, unit in re.findall(_PART, text))


def format_duration(seconds: float) -> str:
    """In the largest unit, up to days, that fits exactly."""
    for unit in "dhm":
        if seconds >= _SECONDS[unit] and seconds % _SECONDS[unit] == 0:
            return f"{seconds // _SECONDS[unit]:.0f}{unit}"
    return f"{seconds:.15g}s"
