"""A model at work on a live taxonomy."""

from __future__ import annotations

import copy
from collections.abc import Collection, Sequence
from itertools import batched
from pathlib import Path

import numpy as np

from taxograft_models.atlas import Atlas
from taxograft_models.bundle import Bundle
from taxograft_models.calibration import rank
from taxograft_models.encoder import Encoder
from taxograft_models.errors import ModelError
from taxograft_models.evidence import Evidence, gather
from taxograft_models.gantee.gate import Gate
from taxograft_models.gantee.verdicts import Screening
from taxograft_models.positions import Position
from taxograft_models.progress import Progress, silent
from taxograft_models.reading import Reader
from taxograft_models.reasons import explain
from taxograft_models.taxonomy import Concept, Taxonomy

QUERIES_AT_ONCE = 256  # bounds the memory of evidence


class Runtime:
    """Not thread-safe: the caller serialises its calls, and changes to the taxonomy."""

    def __init__(
        self,
        bundle: Bundle,
        taxonomy: Taxonomy,
        *,
        cache: Path | None = None,
        device: str = "cpu",
        progress: Progress = silent,
    ) -> None:
        """`cache` is a folder for derived files, so that a restart encodes nothing again."""
        encoder = Encoder(bundle.encoder, device)
        if bundle.width not in (None, encoder.width):
            raise ModelError(f"The encoder {encoder.name} has changed since training. Run `taxograft train` again.")
        self.bundle = bundle
        self.taxonomy = taxonomy
        self.reader = Reader(encoder, bundle.tuned, cache)
        self._read = list(taxonomy.concepts)
        self.atlas = Atlas(taxonomy, self.reader.read_all(self._read, progress), bundle.hierarchy)
        self._scorer = copy.deepcopy(bundle.scorer).to(device)
        self._calibration = bundle.scorer.calibration.numpy()
        self._gate = Gate(bundle.discriminators, taxonomy, encoder, self.atlas.names, device)
        # Encoders load and indexes build on first use, which should not be a user's.
        first = [Concept("concept", "a first query")]
        self.place(first, 1)
        self.screen(first)

    def update(self, rows: Collection[int]) -> None:
        """Takes what `Taxonomy.apply` returned."""
        concepts = self.taxonomy.concepts
        rewritten = [row for row in rows if row >= len(self._read) or self._read[row] != concepts[row]]
        if rewritten:
            self.atlas.rewrite(np.array(rewritten), self.reader.read_added([concepts[row] for row in rewritten]))
            self._read += concepts[len(self._read) :]
            for row in rewritten:
                self._read[row] = concepts[row]
        self.atlas.relink(rows)
        self._gate.update(rows)

    def screen(self, concepts: Sequence[Concept], threshold: float | None = None) -> list[Screening]:
        return self._gate.screen(concepts, threshold, self.reader.encode_names)

    def place(
        self, concepts: Sequence[Concept], k: int, *, within: int | None = None, reasons: bool = False
    ) -> list[list[Position]]:
        """For each concept at most `k` positions, best first. With `within`, only at or below that row."""
        rankings = []
        for chunk in batched(concepts, QUERIES_AT_ONCE):
            evidence = list(gather(self.atlas, self.reader.read_queries(chunk), within))
            logits = self._scorer.logits(evidence)
            rankings += [self._positions(*scored, k, reasons) for scored in zip(evidence, logits, strict=True)]
        return rankings

    def _positions(self, evidence: Evidence, logits: np.ndarray, k: int, reasons: bool) -> list[Position]:
        best, probabilities = rank(logits, evidence.positions[:, 1] > 0, k, self._calibration)
        slots = evidence.positions[best]
        return [
            Position(
                None if parent < 0 else parent,
                None if child < 0 else child,
                probability,
                explain(evidence, *ends) if reasons else (),
            )
            for (parent, child), ends, probability in zip(
                evidence.rows[slots].tolist(), slots.tolist(), probabilities.tolist(), strict=True
            )
        ]
