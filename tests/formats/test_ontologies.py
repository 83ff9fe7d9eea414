import json
from dataclasses import replace

import pytest
import rdflib

from taxograft.formats import FormatError, patch_source
from taxograft_models.taxonomy import Concept, Entry

PREFIXES = f"@prefix : <urn:x:> . @prefix skos: <{rdflib.SKOS}> . @prefix owl: <{rdflib.OWL}> .\n"
THESAURUS = f"""{PREFIXES}# Kept comment; with "marks".
:scheme a skos:ConceptScheme ; skos:prefLabel "Scheme"@en ; skos:hasTopConcept :a .
:a a skos:Concept ;
  skos:prefLabel "Thé"@fr, "Tea"@en-GB ;
  skos:altLabel "Cuppa"@en, "Infusion"@fr ;
  skos:scopeNote '''Leaves; steeped.'''@en ;
  :seen "2020-13-45"^^<{rdflib.XSD.date}> ;
  skos:inScheme :scheme ;
  skos:topConceptOf :scheme .
:b skos:prefLabel "Untagged" ; skos:broader :a, :elsewhere .
:c a skos:Concept ; skos:prefLabel "Old"@en ; owl:deprecated true .
:d a skos:Concept ; skos:prefLabel "Oolong"@en ; skos:broader :a .
"""
ONTOLOGY = f"""<?xml version="1.0"?>
<!DOCTYPE rdf:RDF [<!ENTITY owl "{rdflib.OWL}">]>
<rdf:RDF xmlns:rdf="{rdflib.RDF}" xmlns:rdfs="{rdflib.RDFS}" xmlns:owl="&owl;" xml:base="http://example.org/o">
  <owl:Class rdf:ID="Tea"><rdfs:comment>A drink.</rdfs:comment></owl:Class>
  <owl:Class rdf:about="#b">
    <rdfs:label>Green</rdfs:label>
    <rdfs:subClassOf rdf:resource="#Tea"/>
  </owl:Class>
  <owl:Axiom>
    <owl:annotatedSource rdf:resource="#b"/>
    <owl:annotatedProperty rdf:resource="{rdflib.RDFS.subClassOf}"/>
    <owl:annotatedTarget rdf:resource="#Tea"/>
  </owl:Axiom>
  <owl:Class rdf:about="#c"><rdfs:subClassOf rdf:resource="&owl;DeprecatedClass"/></owl:Class>
  <owl:Class rdf:about="#d"><owl:deprecated>true
  </owl:deprecated></owl:Class>
</rdf:RDF>
"""
TERMS = """format-version: 1.2
date: not a date

[Term]
id: T:01
name: tea ! a comment
def: "A \\"hot\\" drink!" [PMID:1]
synonym: "cha" RELATED []
alt_id: T:09

[Term]
id: T:02
name: green tea
is_a: T:01 {source="x"} ! tea
relationship: part_of T:03

[Term]
id: T:03
is_obsolete: true

[Typedef]
id: part_of
"""


def test_skos_prefers_english_and_keeps_untagged_labels(read):
    reading = read("t.ttl", THESAURUS)
    assert reading.entries[0] == Entry("urn:x:a", Concept("Tea", "Leaves; steeped.", ("Cuppa",)))
    assert Entry("urn:x:b", Concept("Untagged"), ("urn:x:a",)) in reading.entries
    assert len(reading.entries) == 3
    assert reading.retired == {"urn:x:c", "urn:x:elsewhere"}
    assert "--language" in reading.notes[0].message


def test_language_option_picks_or_lists_the_languages(read):
    assert read("t.ttl", THESAURUS, language="fr").entries[0].concept == Concept("Thé", "", ("Infusion",))
    with pytest.raises(FormatError, match="en, en-gb, fr"):
        read("t.ttl", THESAURUS, language="de")


def test_skos_xl_labels(read):
    xl = "http://www.w3.org/2008/05/skos-xl#"
    text = f'{PREFIXES}:a a skos:Concept ; <{xl}prefLabel> [ <{xl}literalForm> "Tea"@en ] .'
    assert read("t.ttl", text).entries[0].concept.name == "Tea"


def test_a_new_top_concept_changes_only_the_statements_that_it_must(source, read):
    entries = [replace(entry, parents=entry.parents or ("urn:x:z",)) for entry in read("t.ttl", THESAURUS).entries]
    patched = patch_source(source("t.ttl", THESAURUS), [*entries, Entry("urn:x:z", Concept("Drinks"))])
    before, after = (
        {
            " ".join(str(term).split(":")[-1].split("#")[-1] for term in triple)
            for triple in rdflib.Graph().parse(data=data)
        }
        for data in (THESAURUS, patched)
    )
    assert before - after == {"scheme hasTopConcept a", "a topConceptOf scheme"}
    assert after - before == {
        *("z type Concept", "z prefLabel Drinks", "z inScheme scheme", "z topConceptOf scheme"),
        *("scheme hasTopConcept z", "a broader z"),
    }
    assert b"# Kept comment" in patched


def test_owl_leaves_out_obsolete_classes_and_names_unlabelled_ones(read):
    reading = read("o.owl", ONTOLOGY)
    assert [entry.concept for entry in reading.entries] == [Concept("Tea", "A drink."), Concept("Green")]
    assert reading.retired == {"http://example.org/o#c", "http://example.org/o#d"}


def test_a_removed_link_takes_its_axiom_along(source, read):
    entries = [replace(entry, parents=()) for entry in read("o.owl", ONTOLOGY).entries]
    assert b"Axiom" not in patch_source(source("o.owl", ONTOLOGY), entries)


def test_obo_reads_past_faults_and_retires_merged_ids(read):
    reading = read("t.obo", TERMS)
    assert reading.entries == [
        Entry("T:01", Concept("tea", 'A "hot" drink!', ("cha",))),
        Entry("T:02", Concept("green tea"), ("T:01",)),
    ]
    assert reading.retired == {"T:03", "T:09"}


@pytest.mark.parametrize("name", ["terms.obo", "broader.ttl", "classes.owl", "compact.jsonld", "obographs.json"])
def test_a_removed_concept_becomes_obsolete(source, read, name):
    entries = read(name).entries
    cheese = next(entry for entry in entries if entry.concept.name == "Cheese")
    assert read(name, patch_source(source(name), [entry for entry in entries if entry != cheese])).retired == {
        cheese.id
    }


@pytest.mark.parametrize(
    "name", ["terms.obo", "broader.ttl", "broader.nt", "classes.owl", "compact.jsonld", "obographs.json"]
)
def test_definitions_and_synonyms_are_added_changed_and_removed(source, read, name):
    data = source(name).data
    for concept in (
        Concept("Cheese", 'Curd,\n"pressed".', ("Fromage", "Käse")),
        Concept("Cheese", "Aged.", ("Käse",)),
        Concept("Cheese"),
    ):
        entries = [replace(e, concept=concept) if e.concept.name == "Cheese" else e for e in read(name, data).entries]
        data = patch_source(source(name, data), entries)
        assert concept in [entry.concept for entry in read(name, data).entries]


def test_json_keeps_its_spelling_around_a_change(source, read):
    text = '{"v": 1.10,\n "rows": [\n  {"id": 1, "name": "A", "parent": null, "x": [ 1,2 ]}\n ]}'
    entries = [*read("t.json", text).entries, Entry("2", Concept("B"), ("1",))]
    assert patch_source(source("t.json", text), entries).decode() == text.replace(
        "]}\n", ']},\n  {"id": 2, "name": "B", "parent": 1}\n'
    )


@pytest.mark.parametrize(
    "value",
    [
        {"name": "A", "children": [{"name": "B", "size": 3}]},
        {"data": {"tree": {"label": "A", "children": ["B"]}}},
        {"name": "Catalogue", "categories": [{"name": "A", "subcategories": [{"name": "B"}]}]},
        {
            "groups": [
                {"name": "G", "categories": [{"id": 1, "name": "A", "children": [{"id": 2}]}, {"id": 2, "name": "B"}]}
            ]
        },
        [{"id": "b", "name": "B", "parent": {"id": "a"}}, {"id": "a", "name": "A"}],
        [{"name": "A", "children": ["B"]}, {"name": "B"}],
        [{"id": 1, "path": ["A"]}, {"id": 2, "path": ["A", "B"]}],
        {"a": {"name": "A", "children": ["b"]}, "b": {"name": "B", "children": []}},
        {"A": ["B"]},
    ],
)
def test_json_as_people_keep_it(source, read, links, value):
    entries = read("t.json", json.dumps(value)).entries
    assert links(entries) == {("A", None), ("B", "A")}
    entries.append(Entry("9", Concept("C"), (next(entry.id for entry in entries if entry.parents),)))
    assert links(read("t.json", patch_source(source("t.json", json.dumps(value)), entries)).entries) == links(entries)


def test_a_defined_class_lies_under_its_genus(read):
    text = f"""{PREFIXES} :Tea a owl:Class .
    :Iced a owl:Class ; owl:equivalentClass [ owl:intersectionOf ( [ a owl:Restriction ] :Tea ) ] ."""
    assert read("t.ttl", text).entries[1].parents == ("urn:x:Tea",)


def test_a_definition_may_be_a_node_and_a_link_may_be_text(read):
    text = f"""{PREFIXES} :a a skos:Concept .
    :b skos:prefLabel "B" ; skos:broader "urn:x:a" ; skos:definition [ <{rdflib.RDF.value}> "Hot." ] ."""
    assert read("t.ttl", text).entries[1] == Entry("urn:x:b", Concept("B", "Hot."), ("urn:x:a",))


def test_careless_xml_is_read_and_relative_iris_stay_relative(source, read):
    text = f"""<!DOCTYPE rdf:RDF [<!ENTITY skos "{rdflib.SKOS}">]>
    <rdf:RDF xmlns:rdf="{rdflib.RDF}" xmlns="&skos;">
    <Concept rdf:about="#1"><prefLabel lang="en">Tea</prefLabel><note rdf:parseType="Literal"><b/></note></Concept>
    <Concept rdf:about="#2"><prefLabel xml:lang="en_US">Chai</prefLabel><broader rdf:resource="#1 "/></Concept>
    </rdf:RDF>"""
    assert read("t.rdf", text).entries == [Entry("#1", Concept("Tea")), Entry("#2", Concept("Chai"), ("#1",))]
    entries = [*read("t.rdf", text).entries, Entry("#2.1", Concept("Masala"), ("#2",))]
    assert b'rdf:about="#2.1"' in patch_source(source("t.rdf", text), entries)


def test_other_xml_is_named(read):
    with pytest.raises(FormatError, match="not RDF"):
        read("t.xml", "<categories><category/></categories>")


def test_an_obo_parent_ends_at_a_comment_or_a_qualifier(read):
    text = "[Term]\nid: A:1\n[Term]\nid: A:2\n[Term]\nid: A:3\nis_a: A:1! one\nis_a: A:2 {inferred=true}\n"
    assert read("t.obo", text).entries[2].parents == ("A:1", "A:2")


def test_records_under_a_remote_context_are_read_by_their_keys(source, read):
    tea = {"uri": "urn:a", "prefLabel": {"en": "Tea"}, "altLabel": {"en": ["Cha"], "fr": ["Thé"]}, "broader": []}
    text = json.dumps({"@context": "urn:context", "conceptSet": [tea]})
    assert read("t.json", text).entries == [Entry("urn:a", Concept("Tea", "", ("Cha",)))]
    patched = patch_source(source("t.json", text), [Entry("urn:a", Concept("Tea", "", ("Cha", "Brew")))])
    assert json.loads(patched)["conceptSet"][0]["altLabel"] == {"en": ["Cha", "Brew"], "fr": ["Thé"]}


def test_bare_children_that_refer_to_no_record_are_names(read, links):
    text = json.dumps([{"id": 1, "name": "Drinks", "subcategories": ["Tea"]}])
    assert links(read("t.json", text).entries) == {("Drinks", None), ("Tea", "Drinks")}


@pytest.mark.parametrize("nested", [False, True])
def test_lists_of_tagged_labels_follow_the_language_rule(source, read, nested):
    tea, green = (
        {"id": id, "labels": [{"lang": "fr", "value": french}, {"lang": "en", "value": english}]}
        for id, french, english in [("1", "Thé", "Tea"), ("2", "Vert", "Green")]
    )
    text = json.dumps([tea | {"children": [green]}] if nested else [tea, green | {"parent": "1"}])

    def names(content, **options):
        return [entry.concept.name for entry in read("t.json", content, **options).entries]

    assert (names(text), names(text, language="fr")) == (["Tea", "Green"], ["Thé", "Vert"])
    entries = [Entry("1", Concept("Chai")), Entry("2", Concept("Green"), ("1",)), Entry("3", Concept("Red"), ("1",))]
    patched = patch_source(source("t.json", text), entries)
    assert (names(patched), names(patched, language="fr")) == (["Chai", "Green", "Red"], ["Thé", "Vert", "Red"])


def test_trig_is_read_but_not_changed(source, read):
    text = PREFIXES + ':g { :a skos:prefLabel "A" } :h { :b skos:prefLabel "B" ; skos:broader :a }'
    entries = read("t.trig", text).entries
    assert {entry.id: entry.parents for entry in entries} == {"urn:x:a": (), "urn:x:b": ("urn:x:a",)}
    with pytest.raises(FormatError, match="TriG is read, but not written"):
        patch_source(source("t.trig", text), [*entries, Entry("urn:x:c", Concept("C"))])


@pytest.mark.parametrize(
    "links",
    [
        ":b skos:broaderTransitive :a . :c skos:broaderTransitive :b .",
        ":b skos:broaderTransitive :a . :c skos:broaderTransitive :a, :b, :c .",
        ":b skos:broader :a . :c skos:broader :b . :a skos:broaderTransitive :c .",
    ],
)
def test_transitive_links_give_the_parents_if_no_others_do(source, read, links):
    text = PREFIXES + "".join(f':{id} a skos:Concept ; skos:prefLabel "{id}" .\n' for id in "abc") + links
    entries = read("t.ttl", text).entries
    assert [entry.parents for entry in entries] == [(), ("urn:x:a",), ("urn:x:b",)]
    entries.append(Entry("urn:x:d", Concept("d"), ("urn:x:c",)))
    assert read("t.ttl", patch_source(source("t.ttl", text), entries)).entries == entries


@pytest.mark.parametrize(
    ("link", "message"),
    [
        ({"source": "a", "target": "c", "type": "likes"}, "differ in their 'type'"),
        ({"source": "a", "target": 2}, "no node's id"),
    ],
)
def test_links_that_may_be_no_hierarchy_are_refused(read, link, message):
    graph = {"nodes": [{"id": id} for id in "abc"], "links": [{"source": "a", "target": "b", "type": "has"}, link]}
    with pytest.raises(FormatError, match=message):
        read("t.json", json.dumps(graph))


def test_links_beside_nodes_with_parents_are_not_the_hierarchy(read):
    graph = {"nodes": [{"id": "a"}, {"id": "b", "parent": "a"}], "links": [{"source": "b", "target": "a"}]}
    assert [entry.parents for entry in read("t.json", json.dumps(graph)).entries] == [(), ("a",)]


def test_yaml_is_not_taken_for_an_outline(read):
    with pytest.raises(FormatError, match="Convert it to JSON"):
        read("t.yaml", "- id: 1\n  name: Tea\n")
