"""Client stubs and server objects for the contracts, in every process.

A call's arguments and its result each travel as one msgspec-encoded value.
"""

import functools
import inspect
import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast, get_type_hints

import msgspec

from rmi.errors import GoogolError, InvalidRequest, error_for

T = TypeVar("T")
Send = Callable[[str, bytes], bytes | list[str]]
"""Makes one call. The answer is the encoded result, or an error's code and message."""

log = logging.getLogger(__name__)


class Method:
    """Encodes and decodes the calls of one method of a contract."""

    def __init__(self, function: Callable[..., object]) -> None:
        hints = get_type_hints(function)
        self._signature = inspect.signature(function)
        self._result = msgspec.msgpack.Decoder(hints.pop("return"))
        self._count = len(hints)
        self.arguments = msgspec.msgpack.Decoder(tuple[*hints.values()])  # type: ignore[misc]

    def encode(self, values: tuple[object, ...], named: dict[str, object]) -> bytes:
        if named or len(values) != self._count:
            bound = self._signature.bind(None, *values, **named)
            bound.apply_defaults()
            values = bound.args[1:]
        try:
            return msgspec.msgpack.encode(values)
        except UnicodeEncodeError as error:
            raise InvalidRequest("That text is not valid Unicode. Check the terminal's encoding.") from error
        except OverflowError as error:
            raise InvalidRequest("That number is too large.") from error

    def decode(self, answer: bytes | list[str]) -> object:
        if isinstance(answer, list):
            raise error_for(*answer)
        return self._result.decode(answer)


@functools.cache
def method_of(contract: type, name: str) -> Method:
    return Method(getattr(contract, name))


class _Stub:
    def __init__(self, contract: type, send: Send) -> None:
        self._contract = contract
        self._send = send

    def __getattr__(self, name: str) -> Callable[..., object]:
        if name.startswith("_"):
            raise AttributeError(name)
        method = method_of(self._contract, name)

        def call(*values: object, **named: object) -> object:
            return method.decode(self._send(name, method.encode(values, named)))

        call.__name__ = name
        setattr(self, name, call)
        return call


def stub_for(contract: type[T], send: Send) -> T:
    return cast(T, _Stub(contract, send))


def servant_for(contract: type, *parts: object) -> object:
    """An object for Pyro to serve. Each of the contract's methods goes to the first of the parts that has it."""
    from Pyro5.server import expose

    methods = {}
    for name in dir(contract):
        if not name.startswith("_"):
            target = next(getattr(part, name) for part in parts if hasattr(part, name))
            methods[name] = _remote_method(name, method_of(contract, name), target)
    servant: object = expose(type(contract.__name__, (), methods))()
    return servant


def _remote_method(
    name: str, method: Method, target: Callable[..., object]
) -> Callable[[Any, bytes], bytes | list[str]]:
    def answer(_: object, payload: bytes) -> bytes | list[str]:
        try:
            values = method.arguments.decode(payload)
        except (msgspec.DecodeError, TypeError) as error:
            return [InvalidRequest.code, f"Bad arguments for {name}: {error}."]
        try:
            return msgspec.msgpack.encode(target(*values))
        except GoogolError as error:
            return [error.code, str(error)]
        except BaseException as error:  # A panic in a Rust library is not an Exception.
            log.exception("%s failed", name)
            return [GoogolError.code, f"{name} failed inside the node ({type(error).__name__}). Its log has more."]

    return answer
