"""BERT as matching runs it."""

import pytest
import torch
from transformers import BertConfig, BertModel

from offermatch.training.encoders.inference import last_layer


@pytest.mark.parametrize("layers", [1, 2])
@pytest.mark.parametrize("length", [1, 5, 12])
def test_it_gives_berts_states(layers, length):
    torch.manual_seed(0)
    sizes = {"hidden_size": 24, "intermediate_size": 16, "max_position_embeddings": 12, "vocab_size": 50}
    bert = BertModel(BertConfig(num_hidden_layers=layers, num_attention_heads=3, **sizes)).eval()
    for weights in bert.parameters():  # also the biases and the norms, which start as if they were not there
        torch.nn.init.normal_(weights, mean=0.1, std=0.4)
    ids = torch.randint(50, (4, length))
    torch.testing.assert_close(last_layer(bert)(ids), bert(input_ids=ids).last_hidden_state, atol=1e-4, rtol=0)
