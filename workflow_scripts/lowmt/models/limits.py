"""The limits that all model backends share. It imports nothing heavy, so the engines can use it."""

MAX_POSITIONS = 1024  # of a source with its prompt and EOS, and of a target
