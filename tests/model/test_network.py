import json
import pickle

import numpy as np
import pytest
import torch

from offermatch.model.ranking.features import MATCH_FEATURES
from offermatch.model.ranking.network import Network
from offermatch.model.ranking.scorer import Scorer
from offermatch.training.ranker.network import fit_network
from offermatch.training.ranker.ranking_data import LabelledCatalog, RankingData, query_groups


def test_the_compiled_network_scores_as_torch_does(products, confirmed):
    catalog, trees = LabelledCatalog.of(products, []), Scorer.untrained("ranker").general
    groups = list(query_groups(catalog, confirmed, 0))
    network = fit_network(groups)
    scorer = pickle.loads(pickle.dumps(Scorer(trees, network=network.frozen(MATCH_FEATURES))))
    data = RankingData.of(query_groups(catalog, confirmed, 0, general=scorer))
    with torch.no_grad():
        own, by_trees = network(groups).numpy(), trees.scores(data.features)
    assert data.general == pytest.approx(np.where(by_trees > -5, (own + by_trees) / 2, by_trees), abs=0.01)
    assert fit_network(groups).frozen(MATCH_FEATURES).text == scorer.network.text


@pytest.mark.parametrize("part", ["features", "token_features", "weights"])
def test_a_network_that_cannot_be_run_is_refused(part):
    saved = json.loads(Scorer.untrained("ranker").network.text)
    if part == "weights":
        saved[part]["pair_1.weight"].pop()
    else:
        saved[part][0] = "from_a_later_release"
    with pytest.raises(ValueError, match="network"):
        Network(json.dumps(saved), MATCH_FEATURES)
