"""Finding concepts by name or synonym."""

import heapq
import unicodedata
from collections.abc import Iterable

from taxograft_models.taxonomy import Taxonomy

_ACCENTS = dict.fromkeys(range(0x300, 0x370))


def fold(text: str) -> str:
    """Without letter case, accents or repeated spaces."""
    if not text.isascii():
        text = unicodedata.normalize("NFKD", text).translate(_ACCENTS)
    return " ".join(text.casefold().split())


class LabelIndex:
    """A scan of folded labels: it matches inside words, as scripts without spaces need, and has nothing to rebuild."""

    def __init__(self, taxonomy: Taxonomy) -> None:
        self._taxonomy = taxonomy
        self._labels: dict[int, str] = {}
        self.update(taxonomy.rows.values())

    def update(self, rows: Iterable[int]) -> None:
        for row in rows:
            if self._taxonomy.is_live(row):
                concept = self._taxonomy.concepts[row]
                self._labels[row] = "\n".join(["", *map(fold, (concept.name, *concept.synonyms)), ""])
            else:
                self._labels.pop(row, None)

    def search(self, query: str, limit: int) -> list[int]:
        """Rows that hold every word: the id, then whole labels, their starts and word starts; short names first."""
        phrase = fold(query)
        if not phrase:
            return []
        matches = self._labels
        for word in sorted(set(phrase.split()), key=len, reverse=True):
            matches = {row: labels for row, labels in matches.items() if word in labels}
        row = self._taxonomy.rows.get(query.strip())
        found = {} if row is None else {row: None}
        for pattern in (f"\n{phrase}\n", f"\n{phrase}", f" {phrase}", ""):
            if len(found) < limit:
                tier = [(labels.find("\n", 1), row) for row, labels in matches.items() if pattern in labels]
                found |= dict.fromkeys(row for _, row in heapq.nsmallest(limit, tier))
        return list(found)[:limit]
