"""The gateway's calls for `googol backup`.

The barrels' pages are read while they go on changing, and the journal is not trimmed meanwhile. The gateway's store is
then read at one moment. Replaying its journal over those pages gives exactly the index of that moment.
"""

import secrets
import threading
import time
from dataclasses import dataclass

from nodes.gateway.membership import Membership
from nodes.gateway.search_service import SearchService
from nodes.gateway.state import GatewayState
from nodes.gateway.store import Snapshot
from nodes.runtime.data_dir import settings_files
from rmi.discovery import Cluster
from rmi.errors import BarrelsUnavailable, Busy, NotFound
from rmi.journal import Backup, Position
from rmi.limits import cluster as limits
from rmi.limits.searching import CHUNK_BYTES
from rmi.pages import PageChunk


@dataclass
class _Session:
    expires: float = 0.0
    snapshot: Snapshot | None = None


class BackupService:
    def __init__(self, cluster: Cluster, state: GatewayState, membership: Membership, searches: SearchService) -> None:
        self._cluster = cluster
        self._state = state
        self._membership = membership
        self._searches = searches
        self._sessions: dict[str, _Session] = {}
        self._lock = threading.Lock()

    def begin_backup(self) -> Backup:
        journal, members = self._state.journal, self._membership.members.values()
        if self._membership.missing() or any(member.serving and member.foreign for member in members):
            raise BarrelsUnavailable("Part of the index has no barrel that is ready, so a backup would lack pages.")
        files = {file.name: file.read_bytes() for file in settings_files(self._cluster.data)}
        with self._state.writing(), self._lock:
            if len(self._sessions) >= limits.BACKUPS:
                raise Busy(f"{limits.BACKUPS} backups are being made already. Try again when one has ended.")
            self._sessions[name := secrets.token_hex(8)] = _Session()
            self._renew(name)
            return Backup(name, Position(journal.epoch, journal.extent.trimmed), self._state.partitions, files)

    def backup_pages(self, backup: str, partition: int, after: int) -> PageChunk:
        with self._lock:
            self._renew(backup)
        return self._searches.export_pages(partition, after)

    def backup_rows(self, backup: str, after: int) -> list[tuple[int, str, bytes]]:
        with self._lock:
            session = self._renew(backup)
            session.snapshot = session.snapshot or self._state.store.snapshot()
            if rows := session.snapshot.rows_after(after, CHUNK_BYTES):
                return rows
            session.expires = 0
        self.expire()
        return []

    def expire(self) -> None:
        with self._lock:
            for name in [name for name, session in self._sessions.items() if session.expires < time.monotonic()]:
                if snapshot := self._sessions.pop(name).snapshot:
                    snapshot.close()
            self._state.journal.pinned = bool(self._sessions)

    def _renew(self, name: str) -> _Session:
        if (session := self._sessions.get(name)) is None:
            raise NotFound("The backup was idle for too long, or the gateway has restarted. Run it again.")
        session.expires = time.monotonic() + limits.BACKUP_IDLE_SECONDS
        self._state.journal.pinned = True
        return session
