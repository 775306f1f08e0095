"""Stores the synonyms and pins, in the gateway."""

from msgspec.structs import replace

from nodes.gateway.state import GatewayState
from rmi.curation import Curation, Pin, folded, normalised

_KEY = "curation"


class CurationService:
    """Implements `rmi.contracts.Curating`."""

    def __init__(self, state: GatewayState) -> None:
        self._state = state
        self._curation = state.store.load(_KEY, Curation) or Curation()

    def curation(self) -> Curation:
        return self._curation

    def set_curation(self, curation: Curation) -> Curation:
        curation = normalised(curation)
        with self._state.writing():
            self._state.store.save(_KEY, curation)
            self._curation = curation
        return curation

    def add_synonyms(self, group: list[str]) -> Curation:
        with self._state.lock:
            return self.set_curation(replace(self._curation, synonyms=[*self._curation.synonyms, group]))

    def remove_synonyms(self, group: list[str]) -> Curation:
        with self._state.lock:
            kept = [other for other in self._curation.synonyms if folded(other) != folded(group)]
            return self.set_curation(replace(self._curation, synonyms=kept))

    def add_pin(self, pin: Pin) -> Curation:
        with self._state.lock:
            return self.set_curation(replace(self._curation, pins=[*self._curation.pins, pin]))

    def remove_pin(self, pin: Pin) -> Curation:
        with self._state.lock:
            kept = []
            for other in self._curation.pins:
                removed = folded(pin.queries or other.queries) if other.url == pin.url.strip() else frozenset()
                if queries := [query for query in other.queries if not folded([query]) <= removed]:
                    kept.append(Pin(queries, other.url))
            return self.set_curation(replace(self._curation, pins=kept))
