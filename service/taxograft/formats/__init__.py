"""Taxonomies and candidate lists, read as people keep them and written back as changes they can review."""

from taxograft.formats.candidates import read_candidates
from taxograft.formats.changes import CHANGE_FORMATS, write_changes
from taxograft.formats.edits import Edit
from taxograft.formats.ids import IdMinter
from taxograft.formats.records import Note, Reading
from taxograft.formats.round_trip import patch_source, read_taxonomy
from taxograft.formats.sources import MAX_FILE_BYTES, FormatError, ReadOptions, Source
from taxograft.formats.writers import TAXONOMY_FORMATS, write_taxonomy

__all__ = [
    "CHANGE_FORMATS",
    "MAX_FILE_BYTES",
    "TAXONOMY_FORMATS",
    "Edit",
    "FormatError",
    "IdMinter",
    "Note",
    "ReadOptions",
    "Reading",
    "Source",
    "patch_source",
    "read_candidates",
    "read_taxonomy",
    "write_changes",
    "write_taxonomy",
]
