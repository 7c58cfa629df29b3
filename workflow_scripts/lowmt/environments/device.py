"""The compute device of a job, resolved once at its start and passed down."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from lowmt.environments.gpus import MIN_DRIVER_VERSION
from lowmt.errors import LowmtError

type DeviceType = Literal["cpu", "cuda"]

# An idle OpenMP thread spins for long by default, which starves working threads when another program shares the cores.
OPENMP_VARIABLES = {"GOMP_SPINCOUNT": "1000"}
MIN_FP16_COMPUTE_CAPABILITY = (7, 0)  # the first with tensor cores


@dataclass(frozen=True)
class Device:
    type: DeviceType = "cpu"
    precision: Literal["float32", "bfloat16", "float16"] = "float32"  # of matrix products. Emulation would be slower
    count: int = 1  # of training processes, one for each GPU
    threads: int = 1


def read_cpu_flags() -> set[str]:
    return set(Path("/proc/cpuinfo").read_text().split())


def require_device(device_type: DeviceType, count: int = 1, threads: int = 1) -> Device:
    """Return the device of `device_type`, or raise `LowmtError` if CUDA finds fewer than `count` GPUs."""
    if device_type == "cpu":
        return Device("cpu", "bfloat16" if "avx512_bf16" in read_cpu_flags() else "float32", count, threads)
    import torch

    if (gpu_count := torch.cuda.device_count() if torch.cuda.is_available() else 0) < count:
        raise LowmtError(
            f"This job asked for {count} GPU{'s' * (count > 1)}, and CUDA finds {gpu_count} on {os.uname().nodename}. "
            f"Check the profile's partition, and that `nvidia-smi` there reports driver {MIN_DRIVER_VERSION} or later. "
            "To use the CPU, set `hardware: {device: cpu}`."
        )
    for index in range(count):
        name, capability = torch.cuda.get_device_name(index), torch.cuda.get_device_capability(index)
        validate_compute_capability(name, capability, torch.cuda.get_arch_list())
    if torch.cuda.is_bf16_supported(including_emulation=False):
        return Device("cuda", "bfloat16", count, threads)
    return Device("cuda", "float16" if capability >= MIN_FP16_COMPUTE_CAPABILITY else "float32", count, threads)


def validate_compute_capability(gpu_name: str, capability: tuple[int, int], architectures: Sequence[str]) -> None:
    """Raise `LowmtError` if the GPU is older than all of torch's compiled `architectures`, such as `sm_75`."""
    versions = [int(version) for version in re.findall(r"(?:sm|compute)_(\d+)", " ".join(architectures))]
    if capability < (minimum := divmod(min(versions, default=0), 10)):
        raise LowmtError(
            f"The GPU {gpu_name} on {os.uname().nodename} has compute capability {capability[0]}.{capability[1]}, and "
            f"this torch build requires {minimum[0]}.{minimum[1]}. Use another GPU, set `hardware: {{device: cpu}}`, "
            "or install another torch build as docs/cluster.md describes."
        )
