"""Limits and defaults of reviewing."""

from taxograft.limits import CONCEPTS_PER_REQUEST

# One request can then commit the whole queue.
QUEUED_CANDIDATES = CONCEPTS_PER_REQUEST
PLANNED_CANDIDATES = 50_000
SHEET_POSITIONS = 5
SHEET_ROWS = 1_000_000
