"""Evidence to sentences that a person can check: `grounds` keeps what they need, and `worded` writes them later."""

from offermatch.model.reasons.packing import TOPICS, Grounds, grounds
from offermatch.model.reasons.wording import is_priced_as_one, quantity_in, several, worded

__all__ = ["TOPICS", "Grounds", "grounds", "is_priced_as_one", "quantity_in", "several", "worded"]
