"""The mathematics of Taxograft: taxonomy graph, encoder, SS-Mono, GANTEE and the model bundle."""

import os

# ONNX Runtime reports usage to its maker unless this is set before it loads. Nothing should leave the machine unasked.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
