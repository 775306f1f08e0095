"""`bytes.find` and `bytes.translate` with the processor's vector instructions, for whole pages. Runs in any node.

They are 20 to 30 times as fast as Python's own. StringZilla has no type stubs, so their types are declared here.
"""

from collections.abc import Callable
from typing import Protocol

import stringzilla


class _Find(Protocol):
    def __call__(self, text: bytes, part: bytes, start: int = 0, end: int = ..., /) -> int: ...


find: _Find = stringzilla.find
translate: Callable[[bytes, bytes], bytes] = stringzilla.translate
