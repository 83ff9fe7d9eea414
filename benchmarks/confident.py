"""What `taxograft expand --commit-above` would commit of a file of cases, and how much of that is right.

python benchmarks/confident.py DATA CASES.jsonl
"""

import json
import sys
from pathlib import Path

from taxograft import Concept, Engine
from taxograft.placement import Enter, Expand
from taxograft.review.confidence import plan

THRESHOLDS = (0.9, 0.7)


def measure(engine: Engine, cases: list[dict], above: float) -> dict[str, float]:
    """True positions name only the original concepts, so a parent that is itself new stands for its own parent."""
    concepts = [Concept(case["name"], case.get("definition", "")) for case in cases]
    accepted = plan(engine.workspace, concepts, above, Enter(), Expand(1)).accepted
    original_parents: dict[str | None, str | None] = {}
    right = 0
    for one in accepted:
        parent, child = (ends[0].id if ends else None for ends in (one.graft.parents, one.graft.children))
        parent = original_parents[one.graft.id] = original_parents.get(parent, parent)
        right += [parent, None if child in original_parents else child] in cases[one.candidate]["positions"]
    return {"above": above, "cases": len(cases), "committed": len(accepted), "right": right}


if __name__ == "__main__":
    data, file = map(Path, sys.argv[1:])
    with Engine(data) as engine:
        for above in THRESHOLDS:
            print(json.dumps(measure(engine, list(map(json.loads, file.read_bytes().splitlines())), above)))
