"""The compiled scorer reads features by their columns, which must never lead it outside a row."""

import json

import numpy as np
import pytest

from offermatch import Offer, _native
from offermatch.model.ranking.features import MATCH_FEATURES, TOKEN_FEATURES, candidate_features
from offermatch.model.ranking.network import Network
from offermatch.model.ranking.scorer import Scorer
from offermatch.model.retrieval.candidates import Queries, retrieve
from offermatch.model.retrieval.ngrams import NgramIndexes
from tests.support import OFFERS, read_rows

GENERAL = Scorer.untrained("ranker")
WIDTH = len(MATCH_FEATURES.columns)


def test_the_network_tells_the_sides_apart_wherever_it_lists_that_feature(products):
    saved = json.loads(GENERAL.network.text)
    saved["token_features"].reverse()
    first_layer = np.reshape(saved["weights"]["token_1.weight"], (len(saved["token_features"]), -1))
    saved["weights"]["token_1.weight"] = first_layer[::-1].ravel().tolist()
    reordered = Scorer(GENERAL.general, network=Network(json.dumps(saved), MATCH_FEATURES))
    indexes = NgramIndexes.of(products, [])
    candidates = retrieve(Queries.of([Offer(title=row["title"]) for row in read_rows(OFFERS)]), indexes)
    features = candidate_features(candidates, indexes)
    assert reordered.scores(features) == pytest.approx(GENERAL.scores(features), abs=1e-4)
    assert Scorer(GENERAL.general).scores(features) != pytest.approx(GENERAL.scores(features), abs=0.1)


@pytest.mark.parametrize(("column", "token_column"), [(WIDTH, 0), (-1, 0), (0, len(TOKEN_FEATURES.columns)), (0, -1)])
def test_a_network_that_reads_outside_a_row_is_refused(column, token_column):
    saved = json.loads(GENERAL.network.text)
    columns, token_columns = [column] * len(saved["features"]), [token_column] * len(saved["token_features"])
    with pytest.raises(ValueError, match="outside the row"):
        _native.Network(WIDTH, columns, token_columns, saved["weights"])


def test_a_weight_outside_the_row_is_refused():
    with pytest.raises(ValueError, match="outside the row"):
        _native.Scorer(GENERAL.general, None, [(WIDTH, 1.0)], {}, None)
