"""A trained encoder as files: a sentence-transformers folder, and the same network for ONNX Runtime."""

import logging
import warnings
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from offermatch.encoding import GRAPH_FILE, TOKENIZER_FILE
from offermatch.training.encoders.ecombert import EComBert


class _CompactEncoder(nn.Module):
    """Takes texts of one length, so it needs no mask, and gives vectors in the encoder's small basis."""

    def __init__(self, encoder: EComBert) -> None:
        super().__init__()
        self.bert = encoder.bert
        basis = encoder.basis()
        self.weight = nn.Parameter(basis.T @ encoder.projection.weight.detach())
        self.bias = nn.Parameter(basis.T @ encoder.projection.bias.detach())

    def forward(self, tokens: Tensor) -> Tensor:
        pooled = self.bert(input_ids=tokens).last_hidden_state.mean(1)
        return functional.normalize(functional.linear(pooled, self.weight, self.bias))


def export_encoder(encoder: EComBert, folder: Path) -> None:
    encoder.save(folder)
    (folder / GRAPH_FILE).parent.mkdir()
    encoder.backend().save(str(folder / TOKENIZER_FILE))
    exporter_log = logging.getLogger("torch.onnx")
    level = exporter_log.level
    exporter_log.setLevel(logging.ERROR)  # it warns of every optional package that is absent
    try:
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                _CompactEncoder(encoder).eval(),
                (torch.ones(2, 3, dtype=torch.int64),),
                input_names=["tokens"],
                dynamic_shapes=({0: torch.export.Dim.DYNAMIC, 1: torch.export.Dim.DYNAMIC},),
                verbose=False,
            )
    finally:
        exporter_log.setLevel(level)
    assert program is not None
    for node in program.model.graph:
        node.metadata_props.clear()  # stack traces, with this machine's paths
    program.save(folder / GRAPH_FILE, external_data=False)
