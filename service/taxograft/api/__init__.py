"""The HTTP interface. Routes only translate: the engine does the work."""
