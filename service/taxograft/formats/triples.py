"""The RDF vocabulary of taxonomies, and changes to single statements."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import quote, unquote

from pyoxigraph import Literal, NamedNode

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
TYPE = RDF + "type"
# The namespace of ids that are no IRIs, and the base of relative ones.
LOCAL = "taxograft:/"

type Term = NamedNode | Literal


@dataclass(frozen=True)
class Change:
    """Adds, removes or replaces one value of a subject."""

    predicate: str
    old: Term | None
    new: Term | None


type Changes = Mapping[str, Sequence[Change]]


def iri_of(id: str) -> str:
    try:
        if not id.startswith(LOCAL):
            return NamedNode(id).value
    except ValueError:
        pass
    return LOCAL + quote(id, safe="").replace(".", "%2E")


def id_of(iri: str) -> str:
    return unquote(iri.removeprefix(LOCAL)) if iri.startswith(LOCAL) else iri
