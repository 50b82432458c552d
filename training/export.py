"""A trained encoder as files: its weights, and the same network for ONNX Runtime."""

import logging
import warnings
from pathlib import Path

import torch
from torch import Tensor, nn

from offermatch.core.records import Offer
from offermatch.model.encoding.encoder import GRAPH_FILE, POOLING_FILE, RUNTIME_FOLDER
from offermatch.training.encoders.network import Network


def export_encoder(network: Network, folder: Path) -> None:
    network.save(folder)
    (folder / RUNTIME_FOLDER).mkdir()
    network.inputs.save(folder / RUNTIME_FOLDER)
    [tokens] = network.tokenize([Offer(title="a", description="a")])
    export_module(network.compact(), torch.zeros(2, len(tokens) + 2, dtype=torch.int64), folder / GRAPH_FILE)
    if network.pooling:
        export_module(network.pooling, torch.ones(2, 3, network.config.hidden_size), folder / POOLING_FILE)


def export_module(module: nn.Module, example: Tensor, file: Path, external_data: bool = False) -> None:
    """The first two dimensions of the input stay open."""
    exporter_log = logging.getLogger("torch.onnx")
    level = exporter_log.level
    exporter_log.setLevel(logging.ERROR)  # it warns of every optional package that is absent
    try:
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                module.eval(),
                (example,),
                input_names=["input"],
                dynamic_shapes=({0: torch.export.Dim.DYNAMIC, 1: torch.export.Dim.DYNAMIC},),
                verbose=False,
            )
    finally:
        exporter_log.setLevel(level)
    assert program is not None
    for node in program.model.graph:
        node.metadata_props.clear()  # stack traces, with this machine's paths
    program.save(file, external_data=external_data)
