"""Search by meaning, in the gateway: supervises the embedder, feeds it pages, and journals their vectors."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress

from nodes.embedding.files import chosen_model
from nodes.gateway.membership import Member, Membership
from nodes.gateway.state import GatewayState
from nodes.runtime.supervisor import Child, NodeSpec, Supervisor, cluster_flags
from rmi.contracts import EMBEDDER_NAME, Embedder
from rmi.discovery import Cluster
from rmi.errors import GoogolError, NotConfigured, ServiceUnavailable, Unavailable
from rmi.limits import searching as limits
from rmi.pool import ConnectionPool
from rmi.status import SemanticStatus
from rmi.stubs import stub_for
from rmi.vectors import Meaning, ModelState, PageVectors

log = logging.getLogger(__name__)
_IDLE_SECONDS = 0.25
_LONGEST_BATCH_SECONDS = 2.0


class EmbeddingService:
    def __init__(self, cluster: Cluster, state: GatewayState, membership: Membership) -> None:
        self._cluster, self._state, self._membership = cluster, state, membership
        self._child: Child | None = None
        self._quick, self._patient = map(self._client, (limits.MEANING_SECONDS, limits.EMBEDDING_SECONDS))
        self._journaled: dict[int, int] = {}
        """The keys of pages whose vectors some barrel has yet to commit, each with its journal entry."""
        self._model = ModelState(note="The model is being loaded.")
        try:
            chosen_model(cluster.data)
        except NotConfigured as error:
            self._model = ModelState(note=str(error), failed=True)
        self.enabled = not self._model.failed

    def _client(self, seconds: float) -> Embedder:
        def address() -> str:
            if not self._child or not self._child.address:
                raise ServiceUnavailable("The embedder has not started.")
            return self._child.address

        def unavailable(_: str, cause: str) -> ServiceUnavailable:
            return ServiceUnavailable(f"Cannot reach the embedder: {cause}.")

        pool = ConnectionPool(EMBEDDER_NAME, address, self._cluster.context, unavailable, seconds)
        return stub_for(Embedder, pool)  # type: ignore[type-abstract]

    def meaning(self, text: str) -> Meaning | None:
        """None if the search must go by words alone."""
        with suppress(Unavailable):
            return self._quick.meaning(text) if self._model.identity else None
        return None

    def status(self) -> SemanticStatus:
        model = self._model
        if model.failed:
            return SemanticStatus("off", 0, model.note)
        pending = sum(self._pending(member) for member in self._neediest())
        return SemanticStatus("embedding" if pending or not model.identity else "ready", pending, model.note or None)

    def step(self, pace: "Pace") -> None:
        """Embeds some pages, or waits a moment."""
        try:
            self._watch_embedder()
            needy = [member for member in self._neediest() if self._pending(member)] if self._model.identity else []
            if sum(self._embed_batch(member, pace) for member in needy):
                return
        except GoogolError as error:
            log.debug("Embedding waits: %s", error)
        time.sleep(_IDLE_SECONDS)

    def _watch_embedder(self) -> None:
        """It starts only once the cluster can answer, so that it does not slow that."""
        if self._child is None and not self._membership.missing():
            supervisor = Supervisor(self._cluster.data / "logs", lambda message: log.warning("%s", message))
            self._child = supervisor.start(NodeSpec("embedder", ["embedder", *cluster_flags(self._cluster)]))
        if self._child and self._child.failure:
            self._model = ModelState(note=self._child.failure, failed=True)
        elif self._child and not self._model.identity:
            self._model = self._quick.model_state()

    def _pending(self, member: Member) -> int:
        state = member.state
        same_model = state.model == self._model.identity or not self._model.identity
        return state.unembedded if same_model else max(state.pages, state.public_pages)

    def _neediest(self) -> list[Member]:
        """Of each partition, the working replica that lacks the most vectors."""
        partitions = (list(filter(_is_working, self._membership.of(p))) for p in range(self._state.partitions))
        return [max(members, key=self._pending) for members in partitions if members]

    def _embed_batch(self, member: Member, pace: "Pace") -> int:
        journal = self._state.journal
        committed = min([other.seq for other in self._membership.members.values() if _is_working(other)], default=0)
        self._journaled = {key: seq for key, seq in self._journaled.items() if seq > committed}
        # A replica that is behind would list pages whose vectors are in the journal already.
        if journal.full or member.foreign or member.seq < self._membership.searchable():
            return 0
        purged, began = journal.extent.purged, time.monotonic()
        pages = member.long_client.unembedded(self._model.identity, list(self._journaled))
        done: list[PageVectors] = []
        for page in pages:
            pace.wait()
            done.append(vectors := self._patient.vectors(page))
            if vectors.model != self._model.identity:
                # The embedder has restarted, and the model's file was changed meanwhile.
                self._model = ModelState(vectors.model)
            if time.monotonic() - began > _LONGEST_BATCH_SECONDS or page is pages[-1]:
                self._store(done, purged)
                done, began = [], time.monotonic()
        if not pages and self._journaled:
            journal.request_commit(max(self._journaled.values()))
        return len(pages)

    def _store(self, vectors: list[PageVectors], purged: int) -> None:
        """Drops them if a crawl was forgotten meanwhile, since they may be its pages'."""
        journal = self._state.journal
        with self._state.writing():
            if journal.extent.purged == purged:
                journal.append([], False, vectors)
                self._journaled |= dict.fromkeys([page.key for page in vectors], journal.extent.last)


def _is_working(member: Member) -> bool:
    """A barrel with a full disk still answers searches, but takes no vectors."""
    return member.serving and not member.state.problem


class Pace:
    """Keeps embedding out of the way of a fast crawl or a stream of searches, without starving it."""

    def __init__(self, activity: Callable[[], int]) -> None:
        """`activity` counts the cluster's fetches and searches."""
        self._activity = activity
        self._since, self._count = time.monotonic(), activity()

    def wait(self) -> None:
        deadline = time.monotonic() + limits.BUSY_SECONDS
        while self._is_busy() and time.monotonic() < deadline:
            self._since, self._count = time.monotonic(), self._activity()
            time.sleep(1)
        if time.monotonic() - self._since > 1:
            self._since, self._count = time.monotonic(), self._activity()

    def _is_busy(self) -> bool:
        return self._activity() - self._count > limits.BUSY_RATE * max(time.monotonic() - self._since, 1)
