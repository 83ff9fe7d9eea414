"""The text network in int8 ONNX Runtime, for CPUs."""

from __future__ import annotations

import logging
import tempfile
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from onnxruntime.capi import onnxruntime_pybind11_state as failures

from taxograft_models.durable import replace_file

FEW = 2  # so few texts are quicker in turn, each on every core, than side by side


class Int8Network:
    """Runs each text alone.

    Dynamic quantisation shares one scale across a batch, so batching would make a concept's answer depend on
    which others came with it. Texts run side by side on threads instead.
    """

    def __init__(self, network: Callable[[], torch.nn.Module], file: Path) -> None:
        """`file` caches the export, which is made again when it is missing or damaged."""
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        options.log_severity_level = 3
        # A pool that spins after its run takes the core that the next stage needs.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        try:
            self._session = onnxruntime.InferenceSession(file, options)
        except (failures.NoSuchFile, failures.InvalidProtobuf, failures.InvalidArgument, failures.Fail):
            replace_file(file, export(network()))
            self._session = onnxruntime.InferenceSession(file, options)
        self._pool = ThreadPoolExecutor(torch.get_num_threads())

    def __call__(self, texts: list[list[int]]) -> np.ndarray:
        run_each = map if len(texts) <= FEW else self._pool.map
        return np.concatenate(list(run_each(self._run, texts)))

    def _run(self, tokens: list[int]) -> np.ndarray:
        return self._session.run(None, {"tokens": np.array([tokens], np.int64)})[0]


def export(network: torch.nn.Module) -> bytes:
    from onnxruntime.quantization import quantize_dynamic

    # Both tools log advice for their own users, one of them on the root logger.
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"), tempfile.TemporaryDirectory() as folder:
            example = torch.ones(1, 7, dtype=torch.long)
            program = torch.onnx.export(network, (example,), dynamic_shapes=({1: "length"},), verbose=False)
            assert program is not None
            model = program.model_proto
            del model.graph.value_info[:]  # The quantiser infers shapes again, and stops where the two differ.
            file = Path(folder) / "int8.onnx"
            # Seven-bit weights: with eight, the 16-bit sums of an x86 CPU without VNNI can saturate.
            quantize_dynamic(model, file, op_types_to_quantize=["MatMul"], per_channel=True, reduce_range=True)
            return file.read_bytes()
    finally:
        logging.disable(logging.NOTSET)
