"""A sentence encoder in ONNX form: fetched by the driver, and run on the executors."""

import json
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64

from ldaspark.errors import InputError

# In order of preference. A quantised network would give a text a vector that depends on its batch.
_NETWORKS = "onnx/model.onnx", "model.onnx"
_TOKENIZER = "tokenizer.json"
_POOLING = "1_Pooling/config.json"
_MOST_PIECES = 256  # of a text; the rest of a longer one is not read
MOST_CHARACTERS = 16 * _MOST_PIECES
_BATCH_PIECES = 512

_loaded: dict[str, tuple[Any, Any]] = {}
_loading = Lock()


class Embedder(NamedTuple):
    """An encoder's files as plain bytes, so that executors need neither a network nor a shared disk."""

    name: str
    digest: str
    network: bytes
    tokenizer: str
    pools_first_piece: bool

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Return a vector for each text. Texts of one length go together, so none is padded."""
        session, tokenizer = self._runtime()
        pieces = [tokenizer.encode(text[:MOST_CHARACTERS]).ids for text in texts]
        lengths = np.array([len(ids) for ids in pieces])
        wanted = [given.name for given in session.get_inputs()]
        found: dict[int, NDArray[np.float32]] = {}
        for length in np.unique(lengths).tolist():
            alike = np.flatnonzero(lengths == length)
            for rows in np.array_split(alike, -(-len(alike) * length // _BATCH_PIECES)):
                ids = np.array([pieces[row] for row in rows], np.int64)
                feed = {
                    "input_ids": ids,
                    "attention_mask": np.ones_like(ids),
                    "token_type_ids": np.zeros_like(ids),
                }
                states = session.run(None, {name: feed[name] for name in wanted})[0]
                found.update(zip(rows.tolist(), self._pooled(states), strict=True))
        return np.array([found[row] for row in range(len(texts))], np.float32)

    def _pooled(self, states: NDArray[np.float32]) -> NDArray[np.float32]:
        if states.ndim == 2:  # the network has pooled them itself
            return states
        return np.asarray(states[:, 0].copy() if self.pools_first_piece else states.mean(axis=1))

    def _runtime(self) -> tuple[Any, Any]:
        """Return the network's session and its tokeniser, which each process loads once."""
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        with _loading:
            if self.digest not in _loaded:
                options = onnxruntime.SessionOptions()
                options.intra_op_num_threads = 1  # a task has one core
                options.log_severity_level = 4
                session = onnxruntime.InferenceSession(
                    self.network, options, providers=["CPUExecutionProvider"]
                )
                tokenizer = Tokenizer.from_str(self.tokenizer)
                tokenizer.padding = None
                tokenizer.truncation = Truncation(max_length=_MOST_PIECES)
                _loaded.clear()
                _loaded[self.digest] = session, tokenizer.compile()
            return _loaded[self.digest]


@lru_cache(maxsize=1)
def fetch(name: str, shipped: Path | None = None) -> Embedder:
    """Read an encoder from a folder on this machine, or from the Hugging Face hub and its cache.

    `shipped` is its folder if it came with the job. It then keeps its name, since that folder goes.
    """
    if not all(map(find_spec, ["onnxruntime", "tokenizers", "huggingface_hub"])):
        raise InputError(
            "--embedder needs more libraries. Install ldaspark with its `embed` extra."
        )
    if not shipped and Path(name).is_dir():
        name = str(Path(name).resolve())
        return _read(name, Path(name))
    if shipped:
        return _read(name, shipped)
    with _cache_folder() as cache:
        return _read(name, _downloaded(name, cache))


def _read(name: str, folder: Path) -> Embedder:
    network = next((folder / each for each in _NETWORKS if (folder / each).is_file()), None)
    if not network or not (folder / _TOKENIZER).is_file():
        raise InputError(
            f"The embedder {name} lacks {_TOKENIZER} or {_NETWORKS[0]}. Choose one in ONNX form,"
            " such as Xenova/all-MiniLM-L6-v2."
        )
    try:
        weights = network.read_bytes()
        tokenizer = (folder / _TOKENIZER).read_text("utf-8")
        pooling = (
            json.loads((folder / _POOLING).read_bytes()) if (folder / _POOLING).exists() else {}
        )
        digest = xxh3_64(weights)
        digest.update(tokenizer.encode())
        is_first = bool(pooling.get("pooling_mode_cls_token"))
        embedder = Embedder(name, digest.hexdigest(), weights, tokenizer, is_first)
        embedder.embed(["A trial."])
    except Exception as error:  # ONNX's and the tokeniser's errors have no narrower base
        raise InputError(
            f"The embedder {name} cannot be run ({str(error)[:200]}). Choose a sentence encoder in"
            " ONNX form, such as Xenova/all-MiniLM-L6-v2."
        ) from None
    return embedder


@contextmanager
def _cache_folder() -> Iterator[str | None]:
    """Yield None for the hub's own cache, or a temporary folder where there is no home to hold that."""
    from huggingface_hub import constants

    usual = Path(constants.HF_HUB_CACHE)
    nearest = next(filter(os.path.exists, [usual, *usual.parents]))
    if nearest == usual or (nearest.is_dir() and os.access(nearest, os.W_OK)):
        yield None
        return
    with tempfile.TemporaryDirectory() as folder:
        os.environ.setdefault("HF_XET_CACHE", folder)  # for the hub's downloader, which has its own
        yield folder


def _downloaded(name: str, cache: str | None) -> Path:
    from huggingface_hub import snapshot_download

    try:
        wanted = [*_NETWORKS, _TOKENIZER, _POOLING]
        return Path(snapshot_download(name, allow_patterns=wanted, cache_dir=cache))
    except Exception as error:  # the hub's errors are those of whichever HTTP library it uses
        raise InputError(
            f"The embedder {name} is no folder here, and the model hub did not give it"
            f" ({type(error).__name__}). Check the name, or download it and give its folder."
        ) from None
