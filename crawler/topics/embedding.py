"""Relevance by meaning rather than by terms, with a sentence-embedding model."""

import os
import threading
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from crawler.errors import CrawlError


@cache
def _load(name: str) -> Any:
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError:
        raise CrawlError(
            "model= needs the `embeddings` extra: pip install 'crawlrank[embeddings]'"
        ) from None
    try:
        return SentenceTransformer(name)
    except (OSError, ValueError) as error:
        raise CrawlError(f"Cannot load the model {name}: {str(error).splitlines()[0]}") from None


class Embedder:
    def __init__(
        self, model: str, words: str, excerpts: Mapping[str | None, Sequence[str]]
    ) -> None:
        """`excerpts` are those of the examples, by category."""
        self._model = _load(model)
        self._lock = threading.Lock()  # Its tokenizer cannot be shared by threads.
        shared = self._mean([words]) if words else 0
        groups = {name: self._mean(list(texts)) for name, texts in excerpts.items()}
        directions = {name: vector + shared for name, vector in groups.items()} or {None: shared}
        self._directions = {name: v / np.linalg.norm(v) for name, v in directions.items()}

    def scores(self, text: str) -> dict[str | None, float]:
        vector = self._mean([text])
        return {name: float(vector @ each) for name, each in self._directions.items()}

    def _mean(self, texts: list[str]) -> Any:
        with self._lock:
            vectors = self._model.encode(texts, normalize_embeddings=True, show_progress_bar=False)
        return vectors.mean(axis=0)
