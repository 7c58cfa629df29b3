"""Sum the compute time of the current results by stage, over all runs that computed them."""

from collections import defaultdict

from lowmt.training.history import read_history
from lowmt.workflow.cache import SECONDS_FILE, load_cache_records

STAGE_BY_OPERATION = {
    "read": "reading",
    "read_translation": "reading",
    "hold_out": "reading",
    "fit": "cleaning",
    "score": "cleaning",
    "filter": "cleaning",
    "learn_vocabulary": "encoding",
    "encode": "encoding",
    "build_datastore": "datastores",
    "tune_knn": "datastores",
    "tune_length": "scoring",
    "evaluate": "scoring",
    "compare": "scoring",
}


def sum_seconds_by_stage() -> dict[str, float]:
    """Return each stage's seconds, the longest first. Each trained or translating node is a stage of its own."""
    seconds = defaultdict[str, float](float)
    for entry in load_cache_records():
        if entry.result_path.exists() and (seconds_path := entry.directory / SECONDS_FILE).exists():
            activity = "training" if entry.operation in {"train", "average"} else "translating:"
            node = entry.result_path.parts[2].removesuffix(".raw")
            # A resumed training took longer than its last attempt.
            all_attempts = read_history(entry.result_path.parent)[-1].seconds if entry.operation == "train" else 0
            seconds[STAGE_BY_OPERATION.get(entry.operation, f"{activity} {node}")] += max(
                float(seconds_path.read_text()), all_attempts
            )
    return dict(sorted(seconds.items(), key=lambda stage: -stage[1]))
