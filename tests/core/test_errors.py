"""An error has a message for the command line, and a plain one for the review page."""

import pickle
from pathlib import Path

from offermatch.core.errors import ModelError, Remedy


def test_both_wordings_survive_the_way_from_another_process():
    sent = ModelError("is full.", Remedy("Give --force.", "Ask for room."), path=Path("/srv/shop"))
    error = pickle.loads(pickle.dumps(sent))
    assert (str(error), error.plain) == ("/srv/shop is full. Give --force.", "The model is full. Ask for room.")
