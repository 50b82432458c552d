"""ONNX Runtime, set up in one place."""

from typing import TypeAlias

import onnxruntime

onnxruntime.disable_telemetry_events()  # in case the program imported it before offermatch

Session: TypeAlias = onnxruntime.InferenceSession


def session_of(graph: bytes) -> Session:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # whole batches run side by side, which wastes less
    # That fused layer takes several times as long as the two that it replaces.
    return Session(graph, options, providers=["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"])
