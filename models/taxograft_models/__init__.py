"""The mathematics of Taxograft: taxonomy graph, encoder, SS-Mono, GANTEE and the model bundle."""
