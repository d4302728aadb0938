"""Sentence embeddings on onnxruntime, cached on disk. Importing this module needs the `rerank` extra."""

import hashlib
import sqlite3
import threading
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from research_fn.errors import ResearchError

# In order of preference: the 8-bit export is a quarter of the size, and faster.
MODEL_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
TOKENIZER_FILE = "tokenizer.json"
MOST_TOKENS = 256  # as far as all-MiniLM-L6-v2 was trained to read
HUB_TIMEOUT = 5
VECTORS_PER_MEGABYTE = 1000

Vectors = NDArray[np.float32]


class Embeddings:
    """Unit vectors for texts. The model is loaded only when a text is not in the cache."""

    def __init__(self, model: str, home: Path, megabytes: int) -> None:
        self._model = model
        self._cache = home / "cache" / "embeddings.sqlite"
        self._most = megabytes * VECTORS_PER_MEGABYTE
        self._lock = threading.Lock()
        self._encoder: _Encoder | ResearchError | None = None
        # A folder may be given another model later, whose vectors are not comparable.
        files = [Path(model).expanduser() / name for name in MODEL_FILES]
        self._edition = f"{model}{[file.stat().st_mtime_ns for file in files if file.is_file()]}"

    def of(self, texts: list[str]) -> Vectors:
        """One row for each text. Raises `ResearchError` if the model cannot be had."""
        keys = [hashlib.sha256(f"{self._edition}\n{text}".encode()).digest()[:16] for text in texts]
        known = self._recall(keys)
        if missing := {key: text for key, text in zip(keys, texts, strict=True) if key not in known}:
            encoder = self._load()
            fresh = {key: encoder.encode(text) for key, text in missing.items()}
            self._keep(fresh)
            known |= fresh
        return np.array([np.frombuffer(known[key], np.float16) for key in keys], np.float32)

    def _load(self) -> "_Encoder":
        """A failure is remembered, or each waiting thread would sit through the same timeout."""
        with self._lock:
            try:
                self._encoder = self._encoder or _Encoder(self._model)
            except ResearchError as error:
                self._encoder = error
        if isinstance(self._encoder, ResearchError):
            raise self._encoder
        return self._encoder

    def _connect(self) -> sqlite3.Connection:
        self._cache.parent.mkdir(parents=True, exist_ok=True)
        db = sqlite3.connect(self._cache)
        db.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB UNIQUE, vector BLOB)")
        return db

    def _recall(self, keys: list[bytes]) -> dict[bytes, bytes]:
        try:
            with closing(self._connect()) as db:
                select = "SELECT key, vector FROM vectors WHERE key = ?"
                return dict(row for key in keys for row in db.execute(select, [key]))
        except (OSError, sqlite3.OperationalError):  # busy or read-only: the model can do without it
            return {}
        except sqlite3.DatabaseError:  # damaged
            self._cache.unlink(missing_ok=True)
            return {}

    def _keep(self, vectors: dict[bytes, bytes]) -> None:
        with suppress(OSError, sqlite3.Error), closing(self._connect()) as db, db:
            db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", vectors.items())
            db.execute(
                "DELETE FROM vectors WHERE rowid <= (SELECT max(rowid) FROM vectors) - ?", [self._most]
            )


class _Encoder:
    def __init__(self, model: str) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # branches of a run already rank in parallel
        options.log_severity_level = 4
        try:
            weights, tokenizer = _files(model)
            self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
            self._tokenizer = Tokenizer.from_file(tokenizer).compile()
            self.encode("a first text, which fails here if this is not an embedding model")
        except ResearchError:
            raise
        except Exception as error:  # both libraries raise bare exceptions
            raise ResearchError("its files are not a usable ONNX embedding model") from error

    def encode(self, text: str) -> bytes:
        """One text at a time, since a quantized model's result depends on the rest of a batch."""
        *tokens, last = self._tokenizer.encode(text, padding=None, truncation=None).ids
        ids = np.array([[*tokens[: MOST_TOKENS - 1], last]], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        wanted = {needed.name: inputs[needed.name] for needed in self._session.get_inputs()}
        mean = self._session.run(None, wanted)[0][0].mean(axis=0)
        return bytes((mean / (np.linalg.norm(mean) or 1)).astype(np.float16).tobytes())


def _files(model: str) -> tuple[str, str]:
    """The weights and the tokenizer, from a folder, the hub's local cache or the hub."""
    folder = Path(model).expanduser()
    if folder.is_dir() or model.startswith(("/", ".", "~")):
        for name in MODEL_FILES:
            if (folder / name).is_file() and (folder / TOKENIZER_FILE).is_file():
                return str(folder / name), str(folder / TOKENIZER_FILE)
        raise ResearchError(f"it is not a folder with model.onnx and {TOKENIZER_FILE}")

    from huggingface_hub import try_to_load_from_cache

    cached = [try_to_load_from_cache(model, name) for name in (*MODEL_FILES, TOKENIZER_FILE)]
    weights = next((path for path in cached[:-1] if isinstance(path, str)), None)
    return (weights, cached[-1]) if weights and isinstance(cached[-1], str) else _download(model)


def _download(model: str) -> tuple[str, str]:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
    from huggingface_hub.errors import EntryNotFoundError
    from huggingface_hub.utils import disable_progress_bars  # type: ignore[attr-defined]

    disable_progress_bars()
    try:
        for name in MODEL_FILES:
            with suppress(EntryNotFoundError):
                # A download retries an unreachable hub at length, and this fails at once.
                get_hf_file_metadata(hf_hub_url(model, name), token=False, timeout=HUB_TIMEOUT)
                weights = hf_hub_download(model, name, token=False)
                return weights, hf_hub_download(model, TOKENIZER_FILE, token=False)
    except Exception as error:  # the hub's client passes on the errors of whichever HTTP library it uses
        raise ResearchError("it could not be downloaded from the Hugging Face Hub") from error
    raise ResearchError("it has no ONNX export on the Hugging Face Hub")
