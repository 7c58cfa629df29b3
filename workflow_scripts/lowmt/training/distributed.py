"""Data-parallel training, with one process for each GPU.

Every process samples the same batches and computes its shard of each update, so the world size changes no update's
content. `DistributedDataParallel` does not fit: it needs the same number of backward passes in each process, and one
that runs out of memory splits its batches further than the others.
"""

import math
import os
import sys
from collections.abc import Sequence

import torch
from torch import Tensor, distributed

from lowmt.environments.device import Device
from lowmt.training.batching import Batch


def get_rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


def get_world_size() -> int:
    return distributed.get_world_size() if distributed.is_initialized() else 1


def shard_batches(batches: Sequence[Batch], split_count: int = 1) -> dict[tuple[int, int], Batch]:
    """Return this process's micro-batches of an update, by shard index and split index.

    `batches` are cut into just enough shards to divide evenly among the processes. Only then is each shard cut into
    `split_count` micro-batches, since that count can differ between processes.
    """
    shard_count = get_world_size() // math.gcd(get_world_size(), len(batches))
    shards = [batch.get_shard(index, shard_count) for batch in batches for index in range(shard_count)]
    return {
        (shard_index, split_index): shards[shard_index].get_shard(split_index, split_count)
        for shard_index in range(get_rank(), len(shards), get_world_size())
        for split_index in range(min(split_count, len(shards[shard_index].source)))
    }


def all_reduce_sum(tensors: Sequence[Tensor]) -> None:
    """Replace each of `tensors`, in place, with its sum over all processes."""
    if get_world_size() > 1:
        flattened = torch.cat([tensor.flatten() for tensor in tensors])
        distributed.all_reduce(flattened)
        totals = flattened.split([tensor.numel() for tensor in tensors])
        torch._foreach_copy_(tensors, [total.view_as(tensor) for tensor, total in zip(tensors, totals, strict=True)])


def launch_workers(module: str, arguments: Sequence[str], process_count: int) -> None:
    """Run `module` under torchrun on this node, and wait until all its processes have exited."""
    from torch.distributed import run
    from torch.distributed.elastic.multiprocessing.errors import ChildFailedError

    os.environ["PYTHONPATH"] = os.pathsep.join(sys.path)
    os.environ["OMP_NUM_THREADS"] = str(max(torch.get_num_threads() // process_count, 1))
    for backend in ("GLOO", "NCCL"):
        os.environ.setdefault(f"{backend}_SOCKET_IFNAME", "lo")
    options = ["--standalone", "--local-addr=127.0.0.1", f"--nproc-per-node={process_count}"]
    try:
        run.run(run.parse_args([*options, "--module", module, *arguments]))
    except ChildFailedError:
        sys.exit(1)  # the worker has logged the cause


def init_process_group(device: Device) -> None:
    if device.type == "cuda":
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
