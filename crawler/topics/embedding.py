"""Relevance by meaning rather than by terms, with a sentence-embedding model."""

import os
import threading
from functools import cache
from typing import Any

import numpy as np

from crawler.errors import CrawlError
from crawler.topics.topic import EXCERPT_LENGTH, TopicRecord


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
    def __init__(self, record: TopicRecord) -> None:
        self._model = _load(record.model)
        self._lock = threading.Lock()  # Its tokenizer cannot be shared by threads.
        phrases = [phrase for keyword in record.keywords for phrase in keyword.phrases]
        words = " ".join([record.words, *phrases]).strip()
        shared = self._mean([words]) if words else 0
        groups = {group.name: self._mean(list(group.excerpts)) for group in record.groups}
        directions = {name: vector + shared for name, vector in groups.items()} or {None: shared}
        self._directions = {name: v / np.linalg.norm(v) for name, v in directions.items()}

    def scores(self, text: str) -> dict[str | None, float]:
        vector = self._mean([text[:EXCERPT_LENGTH]])
        return {name: float(vector @ each) for name, each in self._directions.items()}

    def _mean(self, texts: list[str]) -> Any:
        with self._lock:
            vectors = self._model.encode(texts, normalize_embeddings=True, show_progress_bar=False)
        return vectors.mean(axis=0)
