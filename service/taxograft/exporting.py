"""The three ways out: the user's own file, the whole taxonomy, or the changes alone."""

from pathlib import PurePath

from taxograft import formats
from taxograft.changes import by_id, difference, net_edits, subject
from taxograft.errors import InputError
from taxograft.results import Export
from taxograft.workspace import Workspace

OWN_FILE = "source"
FORMATS = tuple(dict.fromkeys([OWN_FILE, *formats.TAXONOMY_FORMATS, *formats.CHANGE_FORMATS]))
SUFFIXES = {format: ".ttl" if format == "skos" else f".{format}" for format in FORMATS if format != OWN_FILE}


def export(workspace: Workspace, format: str | None, since: int | None, name: str) -> Export:
    replica = workspace.snapshot()
    workspace.require_taxonomy()
    entries = by_id(replica.taxonomy)
    with workspace.database.reading() as log:
        source = log.source(replica.lineage)
        format = format or _implied_format(PurePath(name).suffix.lower(), source, since)
        if format not in (allowed := FORMATS if since is None else formats.CHANGE_FORMATS):
            what = "The taxonomy" if since is None else "Changes"
            raise InputError(f"{what} cannot be exported as {format!r}. Choose one of {', '.join(allowed)}.")
        if since is not None and not 0 <= since <= replica.revision:
            raise InputError(f"since is {since}; it must be from 0 to the latest revision, {replica.revision}.")
        edits = None if since is None else net_edits(log.changes(since, replica.revision))
    stem = PurePath(source.name).stem
    if format == OWN_FILE:
        return Export(source.name, formats.patch_source(source, entries.values()))
    if edits is None:
        if format in formats.TAXONOMY_FORMATS:
            return Export(stem + SUFFIXES[format], formats.write_taxonomy(entries.values(), format))
        edits = difference(by_id(formats.read_taxonomy(source).entries), entries)
    names = {entry.id: entry.concept.name for entry in (*map(subject, edits), *entries.values())}
    return Export(f"{stem}-changes{SUFFIXES[format]}", formats.write_changes(edits, names, format))


def _implied_format(suffix: str, source: formats.Source, since: int | None) -> str:
    if since is None and suffix == PurePath(source.name).suffix.lower():
        return OWN_FILE
    default = OWN_FILE if since is None else "kgcl"
    return next((format for format, known in SUFFIXES.items() if known == suffix), default)
