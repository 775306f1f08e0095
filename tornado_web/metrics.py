"""The `/metrics` route, in the web server: the cluster's status in Prometheus's text format."""

from collections.abc import Iterable, Iterator, Mapping
from typing import get_args

from rmi.condition import condition_of
from rmi.crawls import Health
from rmi.errors import GatewayUnavailable
from rmi.status import Status
from tornado_web.handler import Handler

_Samples = Iterable[tuple[Mapping[str, object], float]]
_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})
_URL_STATES = ("indexed", "queued", "skipped", "failed", "redirected", "duplicates")


class Metrics(Handler):
    async def get(self) -> None:
        try:
            status = await self.call(self.gateway.status)
        except GatewayUnavailable:
            status = None
        self.set_header("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
        self.write(_one("gateway_up", "Whether the gateway answers.", status is not None))
        self.write(_one("healthy", "Whether a search can be answered in full.", bool(status and status.healthy)))
        self.write(_one("websockets", "Open WebSockets.", len(self.context.admin_sockets | self.context.other_sockets)))
        self.finish("".join(_families(status)) if status else "")


def _families(status: Status) -> Iterator[str]:
    yield _one("pages", "Searchable pages.", status.pages)
    yield _one("public_pages", "Those that guests can find.", status.public_pages)
    yield _one("queued_urls", "URLs that wait to be fetched.", status.queued)
    yield _one("fetched_total", "Pages requested since the gateway started.", status.fetched)
    yield _one("searches_total", "Searches answered since the gateway started.", status.answered)
    yield _one("search_seconds_total", "Time that they took.", status.avg_response_ms * status.answered / 1000)
    yield _one("problems", "Faults of nodes that need the operator.", len(condition_of(status).problems))
    yield _family(
        "semantic_state",
        "1 for the state of search by meaning, and 0 for the other values.",
        (({"state": state}, status.semantic.state == state) for state in ("ready", "embedding", "off")),
    )
    yield _one("semantic_pending_pages", "Pages that are still to be embedded.", status.semantic.pending)

    barrels = [({"barrel": barrel.name, "partition": barrel.partition}, barrel) for barrel in status.barrels]
    yield _family("barrel_up", "Whether the barrel is online.", ((at, b.online) for at, b in barrels))
    yield _family("barrel_pages", "Pages in its index.", ((at, b.pages) for at, b in barrels))
    yield _family("barrel_size_bytes", "Its index on disk.", ((at, b.size_bytes) for at, b in barrels))
    yield _family("barrel_lag", "Journal entries that it has yet to apply.", ((at, b.lag) for at, b in barrels))
    yield _family(
        "barrel_response_seconds", "Its mean time for a search.", ((at, b.avg_response_ms / 1000) for at, b in barrels)
    )

    downloaders = [({"downloader": downloader.name}, downloader) for downloader in status.downloaders]
    yield _family("downloader_up", "Whether the downloader is online.", ((at, d.online) for at, d in downloaders))
    yield _family("downloader_pages_total", "Pages that it reported.", ((at, d.pages) for at, d in downloaders))

    crawls = [({"crawl": crawl.id, "url": crawl.url}, crawl) for crawl in status.crawls]
    yield _family(
        "crawl_urls",
        "A crawl's URLs in each state.",
        ((at | {"state": state}, getattr(c, state)) for at, c in crawls for state in _URL_STATES),
    )
    yield _family(
        "crawl_health",
        "1 for the crawl's health, and 0 for the other values.",
        ((at | {"health": health}, c.health == health) for at, c in crawls for health in get_args(Health)),
    )
    yield _family(
        "crawl_cause",
        "1 for the cause of a health other than ok, with a URL that it applies to.",
        ((at | {"cause": c.cause, "sample_url": "".join(c.sample_urls[:1])}, 1) for at, c in crawls if c.cause),
    )
    yield _family("crawl_held_pages", "Pages whose change is held back.", ((at, c.held) for at, c in crawls))


def _one(name: str, meaning: str, value: float) -> str:
    return _family(name, meaning, [({}, value)])


def _family(name: str, meaning: str, samples: _Samples) -> str:
    kind = "counter" if name.endswith("_total") else "gauge"
    lines = [f"# HELP googol_{name} {meaning}", f"# TYPE googol_{name} {kind}"]
    for labels, value in samples:
        pairs = ",".join(f'{label}="{str(text).translate(_ESCAPES)}"' for label, text in labels.items())
        lines.append(f"googol_{name}{'{' + pairs + '}' if pairs else ''} {value:.15g}")
    return "\n".join(lines) + "\n"
