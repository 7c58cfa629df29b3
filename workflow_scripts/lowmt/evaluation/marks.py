"""The caveats that a corpus, model or system can carry into the notes of the score table."""

# A mark propagates from a corpus to everything derived from it.
TRANSDUCTIVE_MARK = "transductive"
DEV_REFERENCES_MARK = "seen: trained on dev references"
CORRECTED_MARK = "corrections learned on dev, and cross-validated there"
OUTSIDE_SYSTEM_MARK = "outside system: training data unknown"
STORED_MODEL_MARK = "from another run: overlap unchecked"
IMPORTED_MODEL_MARK = "from a fairseq checkpoint: overlap unchecked"


def format_pretrained_mark(model_name: str) -> str:
    return f"from {model_name}, which may have seen dev and test"
