"""Cluster membership: which barrels are online, their journal positions, and what a joining one must do."""

import threading
import time
from collections.abc import Callable

from msgspec import Struct

from nodes.gateway.journal import Journal
from nodes.gateway.store import Store
from rmi.contracts import Barrel
from rmi.errors import BarrelsUnavailable, Busy, CannotStart, InvalidRequest, NotFound
from rmi.journal import Action, BarrelState, JoinPlan, Position
from rmi.limits import cluster as limits
from rmi.status import BarrelStatus

BarrelClient = Callable[[BarrelState, float, Callable[[], bool]], Barrel]


class Member:
    def __init__(self, state: BarrelState, connect: BarrelClient) -> None:
        self.state = state
        self.client = connect(state, limits.REPLICA_SECONDS, self._responsive)
        self.long_client = connect(state, limits.LAST_REPLICA_SECONDS, self._responsive)
        """Has a longer timeout, for calls that no other replica could answer."""
        self.heard_at = float("-inf")
        self.has_called = False
        """Since the gateway started."""
        self.failed_at = float("-inf")
        self.seq = 0
        """Committed from this journal."""
        self.foreign = False
        """Its index came from a journal that this gateway does not have."""
        self.reconciled = False
        """Its pages have been compared with the frontier's since it was last admitted."""
        self.copy_from: int | None = None
        """Where it will follow from when its copy is made."""
        self.running: set[object] = set()
        """The queries that it is answering now."""
        self.searches = 0
        self.seconds = 0.0

    def _responsive(self) -> bool:
        return time.monotonic() - self.heard_at < limits.REPLICA_SECONDS

    @property
    def online(self) -> bool:
        return time.monotonic() - self.heard_at < limits.OFFLINE_SECONDS

    @property
    def serving(self) -> bool:
        return self.online and not self.state.copying

    @property
    def needs(self) -> int:
        """It needs the journal after this entry."""
        return self.seq if self.copy_from is None else self.copy_from


class _Saved(Struct):
    barrels: list[BarrelState] = []
    searchable: int = 0


def replace_barrels(store: Store, barrels: list[BarrelState]) -> None:
    """For a restore: the gateway then waits for these barrels, and for no others."""
    store.save("barrels", _Saved(barrels))


class Membership:
    def __init__(self, store: Store, journal: Journal, partitions: int, connect: BarrelClient) -> None:
        self.changed = threading.Condition()
        self.members: dict[str, Member] = {}
        """The dict is replaced and never changed, so that searches can read it without a lock."""
        self._store = store
        self._journal = journal
        self._partitions = partitions
        self._connect = connect
        self._saved = store.load("barrels", _Saved) or _Saved()
        self._searchable = self._saved.searchable
        for state in self._saved.barrels:
            self._record(state)

    def of(self, partition: int) -> list[Member]:
        return [member for member in self.members.values() if member.state.partition == partition]

    def named(self, name: str) -> Member:
        if name not in self.members:
            raise BarrelsUnavailable(f"The gateway knows no barrel named {name}.")
        return self.members[name]

    def heartbeat(self, state: BarrelState) -> None:
        self._check_fit(state)
        with self.changed:
            known = self.members.get(state.name)
            if known and known.online and known.state.identity != state.identity:
                raise Busy(f"A barrel named {state.name} is running at {known.state.address}. Choose another --name.")
            member = self._record(state)
            member.heard_at, member.has_called = time.monotonic(), True
            self.changed.notify_all()

    def disconnected(self, state: BarrelState) -> None:
        """The connection that brought this heartbeat has closed. If none came since, the barrel's process is gone."""
        with self.changed:
            member = self.members.get(state.name)
            if member and member.state is state:
                member.heard_at = float("-inf")
                self.changed.notify_all()

    def admit(self, state: BarrelState) -> JoinPlan:
        """Needs the gateway's lock."""
        self.heartbeat(state)
        member, journal = self.members[state.name], self._journal
        trimmed = journal.extent.trimmed

        def plan(action: Action, seq: int, peer: Member | None = None) -> JoinPlan:
            member.copy_from = seq if action == "copy" else None
            member.reconciled &= action == "wait"
            position, name = Position(journal.epoch, seq), peer.state.name if peer else None
            return JoinPlan(action, position, self._partitions, name, member.foreign, journal.extent.serve_from)

        if member.foreign and not member.reconciled:
            return plan("reconcile", 0)
        if member.seq >= trimmed or state.partitions is None:
            return plan("follow", member.seq)
        if best := max(self.current_peers(member), key=lambda peer: (peer.serving, peer.seq), default=None):
            return plan("copy", best.seq, best) if best.serving else plan("wait", 0, best)
        # Of replicas that are all too old, the one with the most pages reconciles, and the others then copy it.
        ahead = [peer for peer in self.of(state.partition) if peer.foreign or peer.seq > member.seq]
        if ahead and not member.foreign and not member.reconciled:
            return plan("wait", 0, ahead[0])
        return plan("follow", trimmed) if member.reconciled else plan("reconcile", 0)

    def current_peers(self, member: Member) -> list[Member]:
        """The other replicas that can follow the journal from their position."""
        trimmed = self._journal.extent.trimmed
        peers = [peer for peer in self.of(member.state.partition) if peer is not member and not peer.foreign]
        # After a restore, the stored position of a peer that has not called yet may be out of date.
        return [peer for peer in peers if peer.seq >= trimmed and (not member.foreign or peer.has_called)]

    def retire(self, name: str) -> None:
        with self.changed:
            if name not in self.members:
                raise NotFound(f"There is no barrel named {name}. `googol status` lists them.")
            if self.members[name].online:
                raise InvalidRequest(f"The barrel {name} is running. Stop it first.")
            self.members = {other: member for other, member in self.members.items() if other != name}

    def searchable(self) -> int:
        """The journal entry up to which any search finds everything. It never falls."""
        reached = []
        for partition in range(self._partitions):
            working = [member.seq for member in self._working(partition)]
            reached.append(min(working) if working else max((member.seq for member in self.of(partition)), default=0))
        self._searchable = max(self._searchable, min(reached))
        return self._searchable

    def serving_before(self, seq: int) -> list[str]:
        """The barrels that answer searches and lack that entry. One with a problem counts only if it has no peer."""
        partitions = (self._working(p) or self.of(p) for p in range(self._partitions))
        return [
            member.state.name for members in partitions for member in members if member.serving and member.seq < seq
        ]

    def _working(self, partition: int) -> list[Member]:
        return [member for member in self.of(partition) if member.serving and not member.state.problem]

    def pages(self, guest: bool) -> int:
        """Over all partitions, as the replica that is furthest along has them."""
        replicas = filter(None, map(self.of, range(self._partitions)))
        best = [max(found, key=lambda m: (m.serving, m.foreign, m.seq, m.state.pages)).state for found in replicas]
        return sum(state.public_pages if guest else state.pages for state in best)

    def missing(self) -> list[int]:
        """The partitions that no barrel serves."""
        served = {m.state.partition for m in self.members.values() if m.serving and m.heard_at > m.failed_at}
        return [partition for partition in range(self._partitions) if partition not in served]

    def trim_and_save(self) -> None:
        """Trims the journal and stores the barrels' positions with it. Needs the gateway's lock."""
        members = self.members.values()
        safe = min(max((member.seq for member in self.of(p)), default=0) for p in range(self._partitions))
        trimmed = self._journal.extent.trimmed
        following = [member for member in members if member.needs >= trimmed]
        everyone = min([safe, *(member.needs for member in following)])
        self._journal.trim(everyone, min([safe, *(member.needs for member in following if member.online)]))
        saved = _Saved([member.state for member in members], self.searchable())
        if saved != self._saved:
            self._saved = saved
            self._store.save("barrels", saved)

    def statuses(self) -> list[BarrelStatus]:
        return [self._status(member) for _, member in sorted(self.members.items())]

    def _status(self, member: Member) -> BarrelStatus:
        state, online = member.state, member.online
        lag = max(0, self._journal.head - member.seq)
        # In a crawl every barrel is a commit short of the journal. That is not being behind.
        behind = member.seq < self._searchable or (lag > 0 and state.problem is not None)
        return BarrelStatus(
            name=state.name,
            address=state.address,
            pid=state.pid,
            online=online,
            partition=state.partition,
            pages=state.pages,
            size_bytes=state.size_bytes,
            avg_response_ms=round(1000 * member.seconds / (member.searches or 1), 2),
            lag=lag,
            state="offline" if not online else "copying" if state.copying else "behind" if behind else "ready",
            engine=state.engine,
            searches=member.searches,
            problem=state.problem,
        )

    def _check_fit(self, state: BarrelState) -> None:
        count = self._partitions
        if state.partitions not in (None, count):
            raise CannotStart(
                f"The barrel {state.name} has a partition of {state.partitions}, but the cluster has {count}. "
                f"Start the gateway with --partitions {state.partitions}, or the barrel with a new --name."
            )
        if not 0 <= state.partition < count:
            raise CannotStart(
                f"There is no partition {state.partition}: the cluster has {count}, so --partition is 0 to {count - 1}."
            )

    def _record(self, state: BarrelState) -> Member:
        member = self.members.get(state.name)
        if member is None or (member.state.address, member.state.pid) != (state.address, state.pid):
            member = Member(state, self._connect)
            self.members = self.members | {state.name: member}
        member.state = state
        member.foreign = not self._journal.knows(state.position)
        member.seq = 0 if member.foreign else state.position.seq
        if member.copy_from is not None and member.seq >= member.copy_from:
            member.copy_from = None
        return member
