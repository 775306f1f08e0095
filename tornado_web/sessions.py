"""Sign-in sessions, in the web server. Each is an empty file in the data folder, so it survives a restart."""

import hmac
import secrets
import time
from contextlib import suppress
from pathlib import Path

from rmi.errors import StorageFailed
from rmi.files import sync_folder
from rmi.limits import web as limits
from rmi.tokens import TokenRole

_SESSION_SECONDS = limits.SESSION_DAYS * 86_400


class Sessions:
    """A file's name is a MAC of the session's id under its role's token.

    So the folder reveals no id, and changing a token ends all the sessions of that role.
    """

    def __init__(self, folder: Path, tokens: dict[TokenRole, str]) -> None:
        self._folder = folder
        self._tokens = tokens

    def start(self, role: TokenRole) -> str:
        """Returns the id of a new session."""
        session = secrets.token_hex(24)
        self._prune(role, _SESSION_SECONDS, limits.SESSIONS - 1)
        self._create(self._file(role, session))
        return session

    def role(self, session: str) -> TokenRole | None:
        """None for a session that is unknown, ended or expired."""
        for role in self._tokens:
            with suppress(OSError):
                if time.time() - self._file(role, session).stat().st_mtime < _SESSION_SECONDS:
                    return role
        return None

    def end(self, session: str) -> None:
        if role := self.role(session):
            self._file(role, session).unlink(missing_ok=True)
            sync_folder(self._folder)

    def redeem(self, code: str) -> bool:
        """Marks a genuine sign-in code as used, and returns whether this is its first use."""
        self._prune("code", 2 * limits.SIGN_IN_LINK_SECONDS, None)
        return self._create(self._folder / f"code-{code}")

    def _file(self, role: TokenRole, session: str) -> Path:
        return self._folder / f"{role}-{hmac.digest(self._tokens[role].encode(), session.encode(), 'sha256').hex()}"

    def _create(self, file: Path) -> bool:
        try:
            self._folder.mkdir(mode=0o700, exist_ok=True)
            file.touch(mode=0o600, exist_ok=False)
        except FileExistsError:
            return False
        except OSError as error:
            raise StorageFailed(f"Cannot write to {self._folder}: {error.strerror}.") from error
        return True

    def _prune(self, kind: str, seconds: float, keep: int | None) -> None:
        """Deletes the files of one kind that are older than `seconds`, and all but the newest `keep`."""
        with suppress(OSError):
            ages = sorted((time.time() - file.stat().st_mtime, file) for file in self._folder.glob(f"{kind}-*"))
            for rank, (age, file) in enumerate(ages):
                if age > seconds or (keep is not None and rank >= keep):
                    file.unlink()
