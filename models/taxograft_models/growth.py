"""Arrays that run parallel to a growing taxonomy."""

from __future__ import annotations

import numpy as np


def with_room(table: np.ndarray, rows: int) -> np.ndarray:
    """`table` if it has `rows` rows, or else a copy with zeroed rows to spare, so that copying stays rare."""
    if rows <= len(table):
        return table
    larger = np.zeros((rows + rows // 4 + 64, *table.shape[1:]), table.dtype)
    larger[: len(table)] = table
    return larger
