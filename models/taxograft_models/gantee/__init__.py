"""GANTEE (Gu et al., AAAI 2023): whether a candidate should enter the taxonomy at all."""
