"""Which pretrained encoder suits a taxonomy."""

from __future__ import annotations

import re

from taxograft_models.encoder import Encoder
from taxograft_models.taxonomy import Taxonomy

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
SAMPLE = 2000  # concepts
# The share of words that the English encoder's vocabulary holds whole. Medical English has .6 or more, French .2.
LEAST_KNOWN = 0.42


def encoder_for(taxonomy: Taxonomy) -> str:
    rows = list(taxonomy.rows.values())
    concepts = (taxonomy.concepts[row] for row in rows[:: len(rows) // SAMPLE + 1])
    text = " ".join(f"{concept.name} {concept.definition[:200]}" for concept in concepts)
    # Short English-looking words are common in every language.
    words = [word for word in re.findall(r"[^\W\d_]+", text.lower()) if len(word) > 3 or not word.isascii()]
    tokenizer = Encoder(ENGLISH).tokenizer
    known = sum(word.isascii() and tokenizer.token_to_id(word) is not None for word in words)
    return ENGLISH if known >= LEAST_KNOWN * len(words) else MULTILINGUAL
