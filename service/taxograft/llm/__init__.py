"""An optional LLM that describes edges, reranks positions and drafts definitions. Imported only where one is set."""
