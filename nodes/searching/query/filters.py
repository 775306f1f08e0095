"""The filters of the query language as query plans. Used in barrels and the gateway."""

import re
from contextlib import suppress
from datetime import date

from ada_url import URL

from nodes.searching.analysis.schema import date_key, site_tag, tag
from nodes.searching.engines.base import MATCH_ALL, ConstantScore, DateRange, Plan, Terms
from rmi.dates import DATE_FILTERS, first_day
from rmi.documents import TYPE_ALIASES
from rmi.hash_routes import route_of
from rmi.queries import FILTER_KINDS, Clause


def is_filter(clause: Clause) -> bool:
    return clause.kind in FILTER_KINDS


def filter_plan(clause: Clause) -> Plan:
    """An empty `site:` matches every page."""
    if clause.kind in DATE_FILTERS:
        key, earliest, end = date_key(first_day(clause.text) or ""), date_key(date.min.isoformat()), 2**63 - 1
        return DateRange(key, end) if clause.kind == "after" else DateRange(earliest, key)
    return ConstantScore(Terms("tags", (filter_tag(clause),))) if clause.text else MATCH_ALL


def filter_tag(clause: Clause) -> str:
    if clause.kind == "type":
        name = clause.text.lower().lstrip(".")
        return tag("type", TYPE_ALIASES.get(name, name))
    if clause.kind == "lang":
        return tag("lang", re.split("[-_]", clause.text.lower())[0])
    typed = clause.text.lstrip("*.").rstrip("*")
    with suppress(ValueError):
        url = URL(typed if "://" in typed else f"http://{typed}")
        return site_tag(url.host, url.pathname + route_of(url.href).partition("?")[0])
    return site_tag(typed)
