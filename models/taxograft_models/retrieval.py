"""Nearest neighbours by inner product, in FAISS."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from taxograft_models.growth import with_room

EXACT_UP_TO = 30_000  # vectors; past that, a search scans only the nearest clusters
CLUSTER_SIZE = 400
CLUSTERS_SCANNED = 24
TRAINED_PER_CLUSTER = 48
LEAST_REACH = 0.3  # of a byte's range in each dimension, so that vectors added later are not clipped


class VectorIndex:
    """Vectors by taxonomy row. FAISS is imported, and its index built, by the first search."""

    def __init__(self, vectors: np.ndarray, *, unit: bool = True) -> None:
        """Vectors of about `unit` length are searched as bytes: a scan is bound by memory, not by arithmetic."""
        self._storage = "SQ8" if unit else "Flat"
        self._table = vectors
        self._size = len(vectors)
        self._removed: set[int] = set()

    @property
    def vectors(self) -> np.ndarray:
        return self._table[: self._size]

    def put(self, rows: np.ndarray, vectors: np.ndarray) -> None:
        self._size = int(rows.max(initial=self._size - 1)) + 1
        self._table = with_room(self._table, self._size)
        self._table[rows] = vectors
        if self._unindex(rows):
            self._index.add_with_ids(vectors, rows)

    def remove(self, rows: np.ndarray) -> None:
        self._removed.update(rows.tolist())
        self._unindex(rows)

    def search(self, queries: np.ndarray, k: int, allowed: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Similarities and rows, both [queries, k], best first, padded with row -1. `allowed` is a mask by row."""
        if allowed is None:
            return self._index.search(queries, k)
        import faiss

        bitmap = np.packbits(allowed, bitorder="little")
        selector = faiss.IDSelectorBitmap(len(bitmap), faiss.swig_ptr(bitmap))
        # What is allowed may lie in none of the nearest clusters.
        parameters = faiss.SearchParametersIVF()
        parameters.sel, parameters.nprobe = selector, self._index.nlist
        return self._index.search(queries, k, params=parameters)

    def _unindex(self, rows: np.ndarray) -> bool:
        """Whether there is an index yet."""
        if built := "_index" in vars(self):
            import faiss

            self._index.remove_ids(faiss.IDSelectorArray(len(rows), faiss.swig_ptr(rows)))
        return built

    @cached_property
    def _index(self) -> Any:
        import faiss

        width = self._table.shape[1]
        clusters = 1 if self._size <= EXACT_UP_TO else min(self._size // CLUSTER_SIZE, 1024)
        index: Any = faiss.index_factory(width, f"IVF{clusters},{self._storage}", faiss.METRIC_INNER_PRODUCT)
        index.by_residual = False
        index.nprobe = CLUSTERS_SCANNED
        index.cp.min_points_per_centroid = 1
        reach = np.abs(self.vectors).max(0, initial=LEAST_REACH)
        sample = self.vectors[:: self._size // (TRAINED_PER_CLUSTER * clusters) + 1]
        index.train(np.concatenate([sample, [reach, -reach]]))
        index.set_direct_map_type(index.direct_map.Hashtable)
        index.add_with_ids(self.vectors, np.arange(self._size))
        removed = np.fromiter(self._removed, np.int64)
        index.remove_ids(faiss.IDSelectorArray(len(removed), faiss.swig_ptr(removed)))
        return index
