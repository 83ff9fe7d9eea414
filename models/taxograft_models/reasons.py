"""The evidence for a position that a person can check."""

from __future__ import annotations

import numpy as np

from taxograft_models.evidence import COLUMNS, Evidence
from taxograft_models.positions import Reason

SIBLINGS = 3
CLOSE = 0.3  # cosine
WHOLE = 0.999  # of a name's words
LIKENESS, IN_NAME, IN_TEXT = map(COLUMNS.index, ("name_name", "in_name", "in_text"))


def explain(evidence: Evidence, parent: int, child: int) -> tuple[Reason, ...]:
    """`parent` and `child` are slots."""
    reasons = []
    features, rows = evidence.features, evidence.rows.tolist()
    if features[parent, IN_TEXT] > WHOLE:
        reasons.append(Reason("name" if features[parent, IN_NAME] > WHOLE else "definition", rows[parent], 1.0))
    siblings = np.flatnonzero((evidence.hops[parent] == 1) & (features[:, LIKENESS] > CLOSE))
    nearest = sorted((slot for slot in siblings.tolist() if slot != child), key=lambda slot: -features[slot, LIKENESS])
    reasons += [Reason("sibling", rows[slot], min(1.0, float(features[slot, LIKENESS]))) for slot in nearest[:SIBLINGS]]
    return tuple(reasons)
