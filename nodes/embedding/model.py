"""Runs a sentence-embedding model through ONNX Runtime, on queries and on the passages of pages. In the embedder."""

import re
from hashlib import file_digest
from itertools import combinations, islice

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation
from xxhash import xxh3_64_intdigest

from nodes.embedding.files import ModelFiles
from nodes.searching.stored.blocks import Preview
from nodes.searching.stored.format import decode_preview, text_digest
from nodes.searching.stored.sections import passage_starts, section_at
from rmi.limits import searching as limits
from rmi.vectors import Meaning, PageVectors, Unembedded

INPUT_VERSION = 1
"""Part of the model's identity. Raise it when the model's input changes, and every page is embedded again."""

_INPUT_BYTES = 8 * limits.EMBEDDED_TOKENS
_WORD = re.compile(r"[^\W\d_]+")
_PROSE_WORD = re.compile(r"(?<!\S)[^\W\d_]{3,}(?![^\s.,])")
_SAMPLED_BYTES, _LEAST_SAMPLE = 20_000, 5
_KNOWN_SHARE = 0.6
"""A model knows a page's language if this share of its lower-case words are whole tokens of the vocabulary."""
_MULTILINGUAL_TOKENS = 100_000
"""A larger vocabulary serves many languages, and splits the words of them all."""
_UNRELATED_TEXTS = (
    "How long should rice simmer?",
    "The goalkeeper saved a late penalty.",
    "Compile the module with debugging symbols.",
    "Invoices are due within thirty days.",
    "Glaciers carve valleys over centuries.",
    "She tuned her violin before the concert.",
)


class Model:
    """Any number of threads may call it. Each call runs on the calling thread alone, and so at its priority."""

    def __init__(self, files: ModelFiles) -> None:
        tokenizer = Tokenizer.from_file(files.tokenizer)
        tokenizer.padding, tokenizer.truncation = None, Truncation(limits.EMBEDDED_TOKENS)
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(files.network, options, providers=["CPUExecutionProvider"])
        self._inputs = [one.name for one in self._session.get_inputs()]
        with files.network.open("rb") as network:
            self.identity = f"{file_digest(network, 'sha256').hexdigest()[:16]}-{INPUT_VERSION}"
        pairs = combinations(map(self._embed, _UNRELATED_TEXTS), 2)
        self._baseline = float(np.mean([(one * other).sum() for one, other in pairs]))

    def meaning(self, text: str) -> Meaning:
        known = [word for word in _WORD.findall(text.lower()) if len(word) > 2 and self._is_token(word)]
        return Meaning(self.identity, self._embed(text).tobytes(), self._baseline, known)

    def vectors(self, page: Unembedded) -> PageVectors:
        """Passages that have not changed keep their earlier vectors."""
        preview, earlier = decode_preview(page.blob), page.earlier
        inputs = _inputs_of(preview) if self._knows_language(preview) else []
        done: dict[int, bytes] = {}
        if earlier and earlier.model == self.identity and earlier.hashes:
            rows = np.frombuffer(earlier.vectors, np.int8).reshape(len(earlier.hashes), -1)
            done = {digest: row.tobytes() for digest, row in zip(earlier.hashes, rows, strict=True)}
        hashes = [xxh3_64_intdigest(text.encode()) >> 1 for text in inputs]
        for digest, text in zip(hashes, inputs, strict=True):
            if digest not in done:
                vector = self._embed(text)
                done[digest] = np.rint(vector * (127 / np.abs(vector).max())).astype(np.int8).tobytes()
        vectors = b"".join([done[digest] for digest in hashes])
        return PageVectors(page.key, page.id, self.identity, text_digest(page.blob), hashes, vectors)

    def _embed(self, text: str) -> NDArray[np.float32]:
        """One text at a time: a quantized model's output would otherwise depend on the rest of its batch."""
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        tokens = self._session.run(None, {name: given[name] for name in self._inputs})[0]
        mean = tokens.reshape(-1, tokens.shape[-1]).mean(axis=0)
        return np.asarray(mean / np.sqrt((mean * mean).sum()), np.float32)

    def _is_token(self, word: str) -> bool:
        """SentencePiece marks the beginning of a word, and WordPiece does not."""
        return any(self._tokenizer.token_to_id(token) is not None for token in (word, f"▁{word}"))

    def _knows_language(self, page: Preview) -> bool:
        """Judged by the text, since files declare no language and templates often declare a wrong one."""
        if self._tokenizer.get_vocab_size() > _MULTILINGUAL_TOKENS:
            return True
        text = page.text[:_SAMPLED_BYTES].decode(errors="ignore")
        words = [word for word in _PROSE_WORD.findall(text) if word == word.lower()]
        if len(words) < _LEAST_SAMPLE:
            words = _WORD.findall(f"{page.title} {text}".lower())
        return bool(words) and sum(map(self._is_token, words)) >= _KNOWN_SHARE * len(words)


def _inputs_of(page: Preview) -> list[str]:
    """For each passage: the title, the section's heading, and the passage's beginning."""
    starts, inputs = passage_starts(page), []
    for start, stop in islice(zip(starts, [*starts[1:], len(page.text)], strict=True), limits.EMBEDDED_PASSAGES):
        text = page.text[start : min(stop, start + _INPUT_BYTES)].decode(errors="ignore")
        heading = section_at(page, start)[1] or ""
        inputs.append("\n".join([page.title, "" if text.startswith(heading) else heading, text]))
    return inputs
