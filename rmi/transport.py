"""Pyro5 over mutual TLS, with msgpack alone. The one place that reaches under Pyro's public surface.

- Pyro keeps one TLS context for the process and trusts the system's authorities in it. Ours trust only a cluster's key.
- Pyro lets the client choose the serializer. All but msgpack are replaced with ones that refuse to decode.
- Pyro shakes hands in its accept loop, where one silent stranger stops everyone. `Listener` accepts in its place, and
  hands Pyro only connections that have proved themselves.
- Pyro's calls block. For an event loop, `Connection` also sends Pyro's message and collects the answer in two steps.
"""

import contextvars
import selectors
import socket
import ssl
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from Pyro5 import client, config, errors, protocol, serializers, socketutil

from rmi.errors import CannotStart, Forbidden, InvalidRequest
from rmi.limits import cluster as limits

BEGIN_BYTES = 4096
"""A call of this size fits the buffer of any idle socket, so sending it never blocks."""

_MSGPACK = serializers.serializers["msgpack"]
_HEADER_BYTES = protocol._header_size
_TLS_RECORD_BYTES = 16_384
_dialling: contextvars.ContextVar[ssl.SSLContext] = contextvars.ContextVar("dialling")
_conversation = threading.local()


class _Refusing:
    def __init__(self, refused: Any) -> None:
        self.serializer_id = refused.serializer_id
        self.dumps = refused.dumps

    def loads(self, data: bytes) -> None:
        raise errors.SerializeError("Googol speaks msgpack only: set PYRO_SERIALIZER=msgpack")

    loadsCall = loads


config.SSL = True
config.SERIALIZER = "msgpack"
config.SOCK_NODELAY = True
config.MAX_RETRIES = 0
config.MAX_MESSAGE_SIZE = limits.MESSAGE_BYTES
config.ITER_STREAMING = False
socketutil.get_ssl_context = lambda **_: _dialling.get()
for _name, _serializer in serializers.serializers.items():
    if _name != "msgpack":
        serializers.serializers_by_id[_serializer.serializer_id] = _Refusing(_serializer)


class Unreachable(Exception):
    """A node did not answer. The message is the cause, in a few words."""

    def __init__(self, error: Exception) -> None:
        below = error.__cause__
        self.timed_out = isinstance(error, errors.TimeoutError | TimeoutError) or isinstance(below, TimeoutError)
        if self.timed_out:
            cause = "no answer in time"
        elif isinstance(below, OSError) and below.strerror:
            cause = below.strerror.lower()
        elif isinstance(error, errors.ConnectionClosedError | OSError):
            cause = "the connection was lost"
        else:
            cause = str(error).split(": ")[-1]
        super().__init__(cause)


def tls_context(key: Path, *, server: bool, certificate: Path | None = None) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER if server else ssl.PROTOCOL_TLS_CLIENT)
    context.minimum_version = ssl.TLSVersion.TLSv1_3
    # Only members can show this certificate, so the name of their host adds nothing.
    context.check_hostname = False
    context.verify_mode = ssl.CERT_REQUIRED
    if server:
        context.num_tickets = 0
    try:
        context.load_verify_locations(key)
        context.load_cert_chain(certificate or key, key)
    except ssl.SSLError as error:
        raise InvalidRequest(f"{key} is not a cluster key. Copy the cluster's own key file here.") from error
    except OSError as error:
        raise InvalidRequest(f"Cannot read the cluster key {key}: {error.strerror}.") from error
    return context


class Connection:
    """One Pyro proxy, which threads may use in turn."""

    def __init__(self, name: str, address: str, context: ssl.SSLContext, seconds: float) -> None:
        self._proxy = client.Proxy(f"PYRO:{name}@{address}")
        self._proxy._pyroTimeout = min(seconds, limits.CONNECT_SECONDS)
        _dialling.set(context)
        try:
            self._proxy._pyroBind()
        except errors.PyroError as error:
            if isinstance(error.__cause__, ssl.SSLCertVerificationError):
                raise Forbidden(f"The node at {address} has another cluster's key. Use its key file.") from error
            raise Unreachable(error) from error
        self._proxy._pyroTimeout = self._seconds = seconds
        self._name = name
        self._socket: ssl.SSLSocket = self._proxy._pyroConnection.sock
        self._received = bytearray()

    def call(self, method: str, *arguments: object) -> Any:
        """None stands for a name that the name server does not have."""
        self._proxy._pyroClaimOwnership()
        try:
            return self._proxy._pyroInvoke(method, arguments, {})
        except errors.CommunicationError as error:
            raise Unreachable(error) from error
        except errors.NamingError:
            return None

    def fileno(self) -> int:
        return self._socket.fileno()

    def begin(self, method: str, payload: bytes) -> None:
        """Sends a stub's call of at most BEGIN_BYTES. `collect` is then due whenever the socket is readable."""
        call = _MSGPACK.dumpsCall(self._name, method, (payload,), {})
        try:
            self._socket.setblocking(False)
            self._socket.sendall(protocol.SendingMessage(protocol.MSG_INVOKE, 0, 0, _MSGPACK.serializer_id, call).data)
        except OSError as error:
            raise Unreachable(error) from error

    def collect(self) -> Any:
        """Reads what has come, and never blocks. Returns the answer once it is whole, and None until then."""
        received = self._received
        try:
            # A whole record is taken, since a part that stayed behind in TLS would not make the socket readable.
            if not (record := self._socket.recv(_TLS_RECORD_BYTES)):
                raise errors.ConnectionClosedError
            received += record
            if len(received) < _HEADER_BYTES:
                return None
            message = protocol.ReceivingMessage(received[:_HEADER_BYTES])
            if len(received) < _HEADER_BYTES + message.annotations_size + message.data_size:
                return None
            message.add_payload(received[_HEADER_BYTES:])
        except ssl.SSLWantReadError:
            return None
        except (OSError, errors.CommunicationError) as error:
            raise Unreachable(error) from error
        received.clear()
        self._socket.settimeout(self._seconds)
        answer = _MSGPACK.loads(message.data)
        if message.flags & protocol.FLAGS_EXCEPTION:
            raise Unreachable(answer) if isinstance(answer, errors.CommunicationError) else answer
        return answer


def when_caller_hangs_up(farewell: Callable[[], None]) -> None:
    """For a method that is serving a remote call. Only the last one given on a connection is called."""
    _conversation.farewell = farewell


class Listener:
    """Serves one Pyro object to members, with a thread for each of their connections."""

    def __init__(self, host: str, port: int, context: ssl.SSLContext) -> None:
        self._context = context
        try:
            family = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0][0]
            self._socket = socket.create_server((host, port), family=family, backlog=1024)
        except OSError as error:
            cause = (error.strerror or str(error)).partition(" (while")[0]
            raise CannotStart(f"Cannot listen on {host}:{port}: {cause}. Choose another --host or --port.") from error
        self._socket.setblocking(False)
        self.port: int = self._socket.getsockname()[1]
        self._selector = selectors.DefaultSelector()
        self._pending: dict[ssl.SSLSocket, float] = {}
        self._members: set[ssl.SSLSocket] = set()

    def serve(self, name: str, remote_object: object) -> None:
        """Returns at once, and serves until the process ends."""
        from Pyro5 import server

        # A daemon that is given a connection does not listen. This one is never used.
        near, self._far = socket.socketpair()
        unused = self._context.wrap_socket(near, server_side=True, do_handshake_on_connect=False)
        self._daemon = server.Daemon(connected_socket=unused)
        self._daemon.validateHandshake = self._greet
        self._daemon.register(remote_object, name)
        self._selector.register(self._socket, selectors.EVENT_READ)
        threading.Thread(target=self._admit, name="listener", daemon=True).start()

    def _admit(self) -> None:
        while True:
            for key, _ in self._selector.select(1.0 if self._pending else None):
                if isinstance(key.fileobj, ssl.SSLSocket):
                    self._shake_hands(key.fileobj)
                else:
                    self._accept()
            for caller, deadline in list(self._pending.items()):
                if deadline > time.monotonic() and len(self._pending) <= limits.PENDING_CONNECTIONS:
                    break
                self._stop_watching(caller)
                caller.close()

    def _accept(self) -> None:
        try:
            plain, _ = self._socket.accept()
            plain.setblocking(False)
            plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            caller = self._context.wrap_socket(plain, server_side=True, do_handshake_on_connect=False)
        except OSError:
            return
        self._pending[caller] = time.monotonic() + limits.HANDSHAKE_SECONDS
        self._selector.register(caller, selectors.EVENT_READ)

    def _shake_hands(self, caller: ssl.SSLSocket) -> None:
        try:
            caller.do_handshake()
        except ssl.SSLWantReadError:
            self._selector.modify(caller, selectors.EVENT_READ)
        except ssl.SSLWantWriteError:
            self._selector.modify(caller, selectors.EVENT_WRITE)
        except OSError:
            self._stop_watching(caller)
            caller.close()
        else:
            self._stop_watching(caller)
            threading.Thread(target=self._converse, args=(caller,), daemon=True).start()

    def _stop_watching(self, caller: ssl.SSLSocket) -> None:
        self._selector.unregister(caller)
        del self._pending[caller]

    def _converse(self, member: ssl.SSLSocket) -> None:
        from Pyro5.svr_threads import ClientConnectionJob

        self._members.add(member)
        try:
            member.settimeout(limits.IDLE_CONNECTION_SECONDS)
            ClientConnectionJob(member, None, self._daemon)()
        finally:
            self._members.discard(member)
            if farewell := getattr(_conversation, "farewell", None):
                farewell()

    def _greet(self, connection: object, greeting: object) -> str:
        if len(self._members) > limits.NODE_CONNECTIONS:
            raise errors.CommunicationError("it is busy, try again in a moment")
        return "hello"
