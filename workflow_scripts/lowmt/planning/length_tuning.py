"""The candidates among which `tune_length` selects."""

from lowmt.config.schema import SystemNode
from lowmt.config.settings import Decoding

# The default comes first, since it wins a tie.
LENGTH_PENALTIES = (1.0, 0.2, 0.6, 0.8, 1.2, 1.5, 2.0, 3.0)
# A longer search finishes longer hypotheses, among which a small change of the penalty has a large effect.
PATIENT_LENGTH_PENALTIES = (1.0, 1.1, 1.2, 1.35, 1.5, 2.0)
HIGH_PATIENCE = 2


def list_length_candidates(node: SystemNode, decoding: Decoding) -> list[Decoding]:
    """Return the variants of `decoding` to compare on dev. The keys that `node` itself sets stay fixed."""
    fixed_values = node.get_explicit_values(Decoding)
    # A greedy search finishes one hypothesis, and one without a length penalty stops at its best one.
    if decoding.beam == 1 or fixed_values.get("length_penalty") == 0:
        return [decoding]
    settings = [(penalty, 1) for penalty in LENGTH_PENALTIES]
    if node.draft is None:  # a draft's search ignores `beam_patience`
        settings += [(penalty, HIGH_PATIENCE) for penalty in PATIENT_LENGTH_PENALTIES]
    updates = ({"length_penalty": penalty, "beam_patience": patience} | fixed_values for penalty, patience in settings)
    return list(dict.fromkeys(decoding.model_copy(update=update) for update in updates))
