"""The gateway's calls for barrels: admitting them, feeding them the journal, and reconciling them after a restore."""

import logging
from dataclasses import dataclass, field

from nodes.gateway.membership import Member, Membership
from nodes.gateway.state import GatewayState
from nodes.searching.indexer import pack
from rmi.journal import BarrelState, JoinPlan, JournalRun, Position, Put
from rmi.limits import cluster as limits
from rmi.pages import PageChunk, page_id, partition_of
from rmi.transport import on_disconnect

log = logging.getLogger(__name__)


@dataclass
class _Reconciliation:
    """Pages are kept as the id of their URL and their variant."""

    member: Member
    scanned: int
    """The journal entry up to which `replayed` is known."""
    after: int = -1
    replayed: set[tuple[int, int]] = field(default_factory=set)
    """Pages in the part of the journal that the barrel is about to apply."""
    present: set[tuple[int, int]] = field(default_factory=set)


class ReplicationService:
    def __init__(self, state: GatewayState, membership: Membership) -> None:
        self.knows = state.journal.knows
        self._state = state
        self._membership = membership
        self._reconciliations: dict[str, _Reconciliation] = {}

    def heartbeat(self, barrel: BarrelState) -> None:
        self._membership.heartbeat(barrel)
        on_disconnect(lambda: self._membership.disconnected(barrel))

    def admit(self, barrel: BarrelState) -> JoinPlan:
        # The barrel will store a position of this run of the gateway, which must be on disk first.
        with self._state.writing():
            plan = self._membership.admit(barrel)
            self._membership.trim_and_save()
            self._reconciliations.pop(barrel.name, None)
            if plan.action == "reconcile":
                member = self._membership.named(barrel.name)
                self._reconciliations[barrel.name] = _Reconciliation(member, self._state.journal.extent.trimmed)
        return plan

    def reconcile(self, barrel: str, after: int, chunk: PageChunk) -> bool:
        """Makes the frontier and the barrel agree, whichever of them is older.

        Pages that no crawl owns are removed, unless the barrel is foreign: those are newer than the gateway's state,
        and are adopted. Pages that the barrel lacks are fetched again, unless a replica has them.
        """
        job = self._reconciliations.get(barrel)
        if job is None or job.after != after:
            return False
        member, partitions = job.member, self._state.partitions
        partition = member.state.partition
        with self._state.writing() as frontier:
            self._scan_journal(job)
            unknown, only_replica = [], not self._membership.current_peers(member)
            for page in chunk.pages:
                key = (page_id(page.url), page.variant)
                if key in job.replayed or frontier.reconcile(page, only_replica):
                    job.present.add(key)
                elif member.foreign and partition_of(page.url, partitions) == partition:
                    unknown.append(page)
            for page in unknown:
                frontier.adopt(page, None if page.alias_of else pack(page))
        job.after = -1 if chunk.after is None else chunk.after
        if chunk.after is None:
            self._finish(job)
        return True

    def retire(self, barrel: str) -> None:
        with self._state.writing():
            self._membership.retire(barrel)
            self._membership.trim_and_save()

    def follow(self, partition: int, after: Position, committed: int, seconds: float) -> JournalRun | None:
        journal = self._state.journal
        if after.epoch != journal.epoch:
            return None
        journal.wait(after.seq, committed, min(seconds, limits.POLL_SECONDS))
        if (changes := journal.read(after.seq)) is None:
            return None
        seq = after.seq + len(changes)
        changes = [change.for_partition(partition, self._state.partitions) for change in changes]
        return JournalRun(changes, Position(journal.epoch, seq), committed < journal.commit_requested <= seq)

    def copy_pages(self, peer: str, after: int) -> PageChunk:
        return self._membership.named(peer).long_client.read_pages(after)

    def copy_snapshot(self, peer: str, part: str, offset: int) -> bytes:
        return self._membership.named(peer).long_client.read_snapshot(part, offset)

    def _finish(self, job: _Reconciliation) -> None:
        member, partitions = job.member, self._state.partitions

        def is_missing(url: str, variant: int) -> bool:
            key = (page_id(url), variant)
            own = partition_of(url, partitions) == member.state.partition
            return own and key not in job.present and key not in job.replayed

        with self._state.writing() as frontier:
            self._state.stage()
            self._state.commit()
            self._scan_journal(job)
            if not self._membership.current_peers(member):
                if not member.foreign:
                    log.warning(
                        "No replica of partition %d is up to date, so every crawl is fetched again.",
                        member.state.partition,
                    )
                frontier.restore_missing(is_missing, recrawl=not member.foreign)
            self._state.stage()
            self._state.journal.require_catch_up()
            member.reconciled = True
            del self._reconciliations[member.state.name]

    def _scan_journal(self, job: _Reconciliation) -> None:
        journal = self._state.journal
        job.scanned = max(job.scanned, journal.extent.trimmed)
        while changes := journal.read(job.scanned):
            job.scanned = changes[-1].seq
            puts = (put for change in changes for put in change.operations if isinstance(put, Put))
            job.replayed.update((page_id(put.url), put.variant) for put in puts)
