"""Reading the dates of `after:` and `before:`, in the gateway, the barrels and the web server."""

import re
from contextlib import suppress
from datetime import date

DATE_FILTERS = ("after", "before")
_DATE = re.compile(r"(\d{4})(?:[-/](\d\d?)(?:[-/](\d\d?))?)?")


def first_day(typed: str) -> str | None:
    """The beginning of a year, month or day, as YYYY-MM-DD. None if it is none of these."""
    with suppress(ValueError):
        if found := _DATE.fullmatch(typed):
            return date(*(int(number or 1) for number in found.groups())).isoformat()
    return None
