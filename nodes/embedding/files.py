"""Finds the embedding model's files, and downloads them once. Used by the gateway, the embedder and `googol model`."""

import os
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from rmi.errors import NotConfigured, ServiceUnavailable
from rmi.limits import searching as limits
from rmi.settings import setting
from rmi.text import single_line

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_TOKENIZER = "tokenizer.json"
_NETWORKS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
"""Where a model may have its ONNX file, the smallest first."""


class ModelFiles(NamedTuple):
    tokenizer: Path
    network: Path

    @property
    def folder(self) -> Path:
        return self.tokenizer.parent


def chosen_model(data: Path) -> str:
    """The model's name or folder. Raises NotConfigured, with the reason, if no model is to be used or can be."""
    name = (setting(data, "embedding_model") or DEFAULT_MODEL).strip()
    if name.lower() == "off":
        raise NotConfigured("The setting embedding_model (GOOGOL_EMBEDDING_MODEL) is off.")
    for package in ("onnxruntime", "tokenizers", "huggingface_hub"):
        if not find_spec(package):
            raise NotConfigured(f"The package {package} is not installed. It has no wheel for some platforms.")
    return name


def model_files(name: str, on_download: Callable[[], None]) -> ModelFiles:
    """Uses the network only for a model that is not in the Hugging Face cache yet."""
    folder = Path(name).expanduser()
    if folder.is_dir() or name.startswith(("/", ".", "~")):
        if found := _files(lambda file: folder / file if (folder / file).is_file() else None):
            return found
        raise NotConfigured(
            f"{folder} is not a model's folder: it needs {_TOKENIZER}, and model.onnx or onnx/model.onnx."
        )
    # The library reads these when it is imported.
    os.environ |= {"HF_HUB_DISABLE_PROGRESS_BARS": "1", "HF_HUB_VERBOSITY": "error"}
    try:
        if found := _files(lambda file: _hub_file(name, file, download=False)):
            return found
        on_download()
        found = _files(lambda file: _hub_file(name, file, download=True))
    except Exception as error:  # The library passes on the errors of its HTTP client and of the disk.
        cause = single_line(str(error.__cause__ or error))[:200].rstrip(".")
        raise ServiceUnavailable(f"Cannot download the model {name} from Hugging Face: {cause}.") from error
    if not found:
        raise NotConfigured(f"The model {name} has no {_TOKENIZER} or no ONNX file. {DEFAULT_MODEL} has both.")
    return found


def _files(find: Callable[[str], Path | None]) -> ModelFiles | None:
    tokenizer = find(_TOKENIZER)
    network = tokenizer and next(filter(None, map(find, _NETWORKS)), None)
    return ModelFiles(tokenizer, network) if tokenizer and network else None


def _hub_file(name: str, file: str, download: bool) -> Path | None:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache
    from huggingface_hub.errors import RemoteEntryNotFoundError

    if not download:
        cached = try_to_load_from_cache(name, file)
        return Path(cached) if isinstance(cached, str) else None
    with suppress(RemoteEntryNotFoundError):
        # With no network this fails at once, while the download would go on trying.
        get_hf_file_metadata(hf_hub_url(name, file), timeout=limits.MODEL_HUB_SECONDS)
        return Path(hf_hub_download(name, file))
    return None
