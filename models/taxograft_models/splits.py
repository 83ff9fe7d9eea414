"""Self-supervision: concepts taken out of the taxonomy, with the positions where they would go back."""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, product

from taxograft_models.taxonomy import Entry, Taxonomy

FAMILY_SHARE = 0.3
LARGEST_FAMILY = 24  # descendants


@dataclass(frozen=True, slots=True)
class HoldOut:
    rest: Taxonomy
    kept: list[int]  # for each row of `rest`, its row in the whole
    positions: dict[int, list[tuple[int, int]]]  # by held-out row of the whole: (parent, child) rows of `rest`, or -1


def hold_out(taxonomy: Taxonomy, held: Collection[int]) -> HoldOut:
    """Removes `held` and joins the two sides of each gap, unless a longer path already does."""
    held = set(held)
    kept = [row for row in taxonomy.rows.values() if row not in held]
    parents = {row: _nearest_kept(row, taxonomy.parents, held) for row in taxonomy.rows.values()}
    for row in parents:
        if len(parents[row]) > 1 and (row in held or parents[row] != taxonomy.parents[row]):
            implied = {above for parent in parents[row] for above in taxonomy.ancestors(parent)}
            parents[row] = [p for p in parents[row] if p not in implied or p in taxonomy.parents[row]]
    ids = taxonomy.ids
    rest = Taxonomy(Entry(ids[row], taxonomy.concepts[row], tuple(ids[p] for p in parents[row])) for row in kept)

    def in_rest(rows: list[int]) -> list[int]:
        return [rest.rows[ids[row]] for row in rows] or [-1]

    positions = {
        row: list(product(in_rest(parents[row]), in_rest(_nearest_kept(row, taxonomy.children, held)))) for row in held
    }
    return HoldOut(rest, kept, positions)


def _nearest_kept(row: int, edges: Sequence[Sequence[int]], held: set[int]) -> list[int]:
    reached = list(edges[row])
    seen = set(reached)
    for near in reached:
        if near in held:
            reached += [far for far in edges[near] if far not in seen]
            seen.update(edges[near])
    return [near for near in reached if near not in held]


def shuffled(taxonomy: Taxonomy, rows: Iterable[int], salt: str) -> list[int]:
    """An order that depends on ids alone, so that a draw stays nearly the same as the taxonomy grows."""
    return sorted(rows, key=lambda row: hashlib.blake2b(f"{salt} {taxonomy.ids[row]}".encode()).digest())


def draw(
    taxonomy: Taxonomy, among: Collection[int], count: int, salt: str, family_share: float = FAMILY_SHARE
) -> list[list[int]]:
    """About `count` concepts, in groups that must be held out together.

    Real growth often fills in all that lies below a leaf, which a random draw hardly ever imitates. So
    `family_share` of the concepts come as whole families, and the others one by one.
    """
    free = set(among)
    groups: list[list[int]] = []
    wanted = round(count * family_share)
    for head in shuffled(taxonomy, (row for row in taxonomy.rows.values() if taxonomy.children[row]), f"{salt} family"):
        if wanted <= 0:
            break
        family = list(islice(taxonomy.descendants(head), LARGEST_FAMILY + 1))
        if len(family) <= LARGEST_FAMILY and free.issuperset(family):
            groups.append(family)
            free.difference_update(family)
            wanted -= len(family)
    singles = max(0, count - sum(map(len, groups)))
    return groups + [[row] for row in shuffled(taxonomy, free, salt)[:singles]]
