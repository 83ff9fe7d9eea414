"""The way in and the way back. A changed file is read again before anyone gets it."""

import logging
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace

from taxograft.formats.documents import open_document
from taxograft.formats.edits import Delta, Patch, alike
from taxograft.formats.records import Reading, repair, tidy
from taxograft.formats.sources import FormatError, Source, naming
from taxograft_models.taxonomy import Entry

logger = logging.getLogger(__name__)


def read_taxonomy(source: Source) -> Reading:
    with naming(source.name):
        document = open_document(source)
        return repair(document.format, document.records, document.notes)


def patch_source(source: Source, entries: Iterable[Entry]) -> bytes:
    """The user's own file, changed only where `entries` differ from what it holds.

    Definitions and synonyms are left out, with a logged warning, where the file has no place for them.
    """
    with naming(source.name):
        document = open_document(source)
        old = {entry.id: entry for entry in repair(document.format, document.records, []).entries}
    new = {e.id: replace(e, concept=tidy(e.concept.name, e.concept.definition, e.concept.synonyms)) for e in entries}
    if not Delta(old, new).edits:
        return source.data
    # A link that was left out of a cycle may come back once a change opens the cycle. It must then go for good.
    stated = dict(old)
    for record in document.records:
        known = (record.id, *old[record.id].parents) if record.id in old else record.parents
        if cut := [parent for parent in record.parents if parent in old and parent not in known]:
            stated[record.id] = replace(old[record.id], parents=(*stated[record.id].parents, *cut))
    try:
        if stated != old:
            with suppress(FormatError):
                return _checked(source, open_document(source).patch(Delta(old, new)), new)
        return _checked(source, document.patch(Delta(stated, new)), new)
    except FormatError as error:
        raise FormatError(
            f"{source.name} cannot hold these changes: {str(error).removesuffix('.')}. "
            "Export the changes alone, or the whole taxonomy in another format."
        ) from error


def _checked(source: Source, patch: Patch, entries: Mapping[str, Entry]) -> bytes:
    document = open_document(replace(source, data=patch.data))
    found = {entry.id: entry for entry in repair(document.format, document.records, []).entries}
    left_out = 0
    for entry in entries.values():
        id, *parents = (patch.aliases.get(id, id) for id in (entry.id, *entry.parents))
        read = found.pop(id, None)
        concept = replace(
            entry.concept,
            definition=(read if read and not patch.holds_definitions else entry).concept.definition,
            synonyms=(read if read and not patch.holds_synonyms else entry).concept.synonyms,
        )
        left_out += concept != entry.concept
        if not alike(Entry(id, concept, tuple(parents)), read):
            raise FormatError(f"{concept.name!r} ({entry.id}) would not be read back as it is")
    if found:
        raise FormatError(f"{next(iter(found))} would be read back, though the taxonomy lacks it")
    if left_out:
        logger.warning("%s has no place for the definitions or synonyms of %d concepts.", source.name, left_out)
    return patch.data
