"""Sends writes to OpenSearch in bulk requests, such that no page blocks those behind it. Runs in barrels."""

import logging
import time

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from nodes.searching.engines.base import Write
from nodes.searching.engines.opensearch import mapping
from nodes.searching.engines.opensearch.connection import Connection, RequestTooLarge
from nodes.searching.stored.format import decode
from rmi.backoff import Backoff
from rmi.errors import ServiceUnavailable
from rmi.limits import searching as limits

log = logging.getLogger(__name__)

_CONFLICT, _BUSY = 409, 429
_TRY_AGAIN = (_BUSY, 502, 503, 504)


class Action(Struct, frozen=True):
    write: Write
    version: int
    lines: bytes


def action(write: Write, version: int) -> Action:
    target = {"_id": str(write.key), "version": version, "version_type": "external_gte"}
    lines = [{"index": target}, mapping.source(write, write.page, version)] if write.page else [{"delete": target}]
    return Action(write, version, msgspec.json.Encoder().encode_lines(lines))


class BulkSender:
    def __init__(self, connection: Connection, alias: str) -> None:
        self._connection = connection
        # Through the alias, a write cannot bring a deleted index back without its mappings.
        self._path = f"/{alias}/_bulk?require_alias=true"

    def send(self, actions: list[Action]) -> None:
        """Returns when each page is written, in part if OpenSearch can never accept the whole of it."""
        # Only the last write to a key matters, and without the others the order of retries does not.
        for refused, reason in self._send(list({one.write.key: one for one in actions}.values())):
            self._reduce(refused, reason)

    def _reduce(self, refused: Action, reason: str) -> None:
        write, shown = refused.write, self._connection.shown
        if write.page:
            url = decode(write.page.stored)[0]
            for page in mapping.reductions(write.page):
                if not self._send([action(replace(write, page=page), refused.version)]):
                    log.warning("%s refused %s, so only a part of it is indexed: %s", shown, url, reason)
                    return
            if not self._send([action(Write(write.key), refused.version)]):
                log.warning("%s refused %s, so it is not indexed: %s", shown, url, reason)
                return
        raise ServiceUnavailable(f"{shown} refused a deletion: {reason}")

    def _send(self, actions: list[Action]) -> list[tuple[Action, str]]:
        """Returns the actions that were refused for their own size or content, each with the reason."""
        refused = [(one, "it is too large") for one in actions if len(one.lines) > limits.OPENSEARCH_PAGE_BYTES]
        actions = [one for one in actions if len(one.lines) <= limits.OPENSEARCH_PAGE_BYTES]
        backoff = Backoff()
        for attempt in range(limits.OPENSEARCH_ATTEMPTS):
            if attempt and actions:
                time.sleep(backoff.next())
            if not actions or not (actions := self._request(actions, refused)):
                return refused
        raise ServiceUnavailable(f"{self._connection.shown} is too busy to take pages.")

    def _request(self, actions: list[Action], refused: list[tuple[Action, str]]) -> list[Action]:
        """Returns the actions to send again, and adds to `refused`. A bulk request succeeds even when items fail."""
        try:
            answer = self._connection.send("POST", self._path, b"".join(one.lines for one in actions), [_BUSY])
        except RequestTooLarge:
            if len(actions) == 1:
                refused.append((actions[0], f"its {len(actions[0].lines):,} bytes exceed the limit on a request"))
                return []
            half = len(actions) // 2
            return self._request(actions[:half], refused) + self._request(actions[half:], refused)
        if "items" not in answer:
            return actions
        again = []
        for one, item in zip(actions, answer["items"], strict=True):
            (outcome,) = item.values()
            if not (error := outcome.get("error")) or outcome["status"] == _CONFLICT:
                continue
            reason = str(error.get("reason"))
            if error["type"] == "mapper_parsing_exception" or reason.startswith("Document contains"):
                refused.append((one, reason[:300]))
            elif outcome["status"] in _TRY_AGAIN and error["type"] != "cluster_block_exception":
                again.append(one)
            else:
                raise ServiceUnavailable(f"{self._connection.shown} refused a page: {reason}")
        return again
