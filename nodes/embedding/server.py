"""Starts the embedder process: fetches and loads the model, and then answers the gateway."""

import logging
import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from nodes.embedding.files import chosen_model, model_files
from nodes.runtime.process import ListenAddress, Ready, listen
from nodes.searching.stored.format import text_digest
from rmi import tuning
from rmi.contracts import EMBEDDER_NAME, Embedder
from rmi.discovery import Cluster
from rmi.errors import GoogolError, NotConfigured, ServiceUnavailable
from rmi.limits import searching as limits
from rmi.stubs import servant_for
from rmi.text import single_line
from rmi.vectors import Meaning, ModelState, PageVectors, Unembedded

if TYPE_CHECKING:
    from nodes.embedding.model import Model

log = logging.getLogger(__name__)


def run(cluster: Cluster, ready: Ready) -> None:
    tuning.tune(tuning.EMBEDDER)
    listener, address = listen(cluster, ListenAddress("127.0.0.1"))
    embedder = _Embedder()
    listener.serve(EMBEDDER_NAME, servant_for(Embedder, embedder))
    ready(address)
    while not embedder.load(chosen_model(cluster.data)):
        time.sleep(limits.MODEL_RETRY_SECONDS)
    threading.Event().wait()


class _Embedder:
    """Queries are embedded at the usual priority, and pages at the lowest."""

    def __init__(self) -> None:
        self._background = ThreadPoolExecutor(1, "background", _lower_priority)
        self._model: Model | None = None
        self._state = ModelState(note="The model is being loaded.")

    def load(self, name: str) -> bool:
        """False if it is worth trying again."""

        def announce() -> None:
            if not self._state.failed:
                self._state = ModelState(note=f"Downloading the model {name} from Hugging Face, to search by meaning.")
                log.warning("%s", self._state.note)

        try:
            files = model_files(name, announce)
            from nodes.embedding.model import Model

            self._model = Model(files)
        except Exception as error:  # ONNX Runtime and the tokenizer have no common class of errors.
            cause = str(error) if isinstance(error, GoogolError) else f"Cannot load the model {name}: {error}"
            if (state := ModelState(note=single_line(cause)[:400], failed=True)) != self._state:
                log.warning("%s Searches go by words alone.", state.note)
            self._state = state
            return isinstance(error, NotConfigured)
        self._state = ModelState(self._model.identity)
        return True

    def model_state(self) -> ModelState:
        return self._state

    def meaning(self, text: str) -> Meaning:
        return self._loaded().meaning(text)

    def vectors(self, page: Unembedded) -> PageVectors:
        model = self._loaded()
        try:
            return self._background.submit(model.vectors, page).result()
        except Exception:
            # Or it would be asked for again for ever, and hold up the pages behind it.
            log.exception("A page cannot be embedded, so it is found only by its words.")
            return PageVectors(page.key, page.id, model.identity, text_digest(page.blob), [], b"")

    def _loaded(self) -> "Model":
        if self._model is None:
            raise ServiceUnavailable(self._state.note)
        return self._model


def _lower_priority() -> None:
    """Only on Linux does a thread have a priority of its own."""
    if sys.platform == "linux":
        os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 19)
