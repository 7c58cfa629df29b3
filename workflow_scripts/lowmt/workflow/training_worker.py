"""One process of a distributed training. Usage: python -m lowmt.workflow.training_worker DIRECTORY LOG"""

import ctypes
import logging
import signal
import sys
from pathlib import Path

from torch.distributed import destroy_process_group

from lowmt.logs import logger
from lowmt.training.distributed import get_rank, init_process_group
from lowmt.training.loop import train_model
from lowmt.workflow.job_process import guard_process
from lowmt.workflow.tensorboard_events import open_event_writer
from lowmt.workflow.training import WORKER_REQUEST, WORKER_REQUEST_FILE

PR_SET_PDEATHSIG = 1

if __name__ == "__main__":
    # If its job is killed, it must not keep saving checkpoints beside the job's next attempt.
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    directory, log_path = Path(sys.argv[1]), sys.argv[2]
    with guard_process(log_path):
        specification, device = WORKER_REQUEST.validate_json((directory / WORKER_REQUEST_FILE).read_bytes())
        init_process_group(device)
        if get_rank():
            logger.setLevel(logging.ERROR)
        train_model(specification, device, directory, open_event_writer)
        destroy_process_group()
