"""SS-Mono (Fang et al., ICLR 2026): scoring the positions where a concept may belong."""
