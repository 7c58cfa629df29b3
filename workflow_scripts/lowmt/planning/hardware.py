"""The hardware that a plan is for: as the config declares it, or else as measured on this host."""

import math
import os
import subprocess
import sys
from dataclasses import dataclass, field
from functools import cached_property

from lowmt.config.schema import HardwareConfig
from lowmt.environments.device import DeviceType, read_cpu_flags
from lowmt.environments.gpu_bandwidth import measure_gpu_bandwidth
from lowmt.environments.gpus import Gpu, list_visible_gpus
from lowmt.errors import LowmtError
from lowmt.planning.gpu_models import DEFAULT_GPU, estimate_gpu_gflops, find_gpu_model
from lowmt.planning.state import PlanState
from lowmt.workflow.profile import Profile

MATMUL_BENCHMARK = """
import timeit, numpy
left, right = numpy.ones((1024, 256), "f"), numpy.ones((256, 512), "f")
print(2 * 1024 * 256 * 512 / min(timeit.repeat(lambda: left @ right, number=1, repeat=200)) / 1e9)
"""
# Training throughput on one core relative to the benchmark's, whose kernel is AVX2 on every processor.
BF16_TRAINING_SPEEDUP, FP32_TRAINING_SPEEDUP = 2.3, 1.1
CORE_SCALING_EXPONENT = 0.5  # n cores train n^0.5 times as fast as one
MAX_CORES = 16
MAX_CONCURRENT_TRAININGS = 2  # more would not fit a laptop's memory
CORES_PER_GPU = 4
ASSUMED_CLUSTER_CPU_GFLOPS = 400
GPU_NAMING_RESOURCES = ("gpu_model", "gres", "constraint", "slurm_partition")  # a login node has no GPU to measure


@dataclass
class ResolvedHardware:
    declared: HardwareConfig
    state: PlanState
    core_limit: int | None
    profile: Profile = field(default_factory=Profile)

    @cached_property
    def device(self) -> DeviceType:
        if self.declared.device:
            return self.declared.device
        if self._visible_gpus:
            return "cuda" if self.local_gpus else "cpu"
        return "cuda" if self.profile.training_gpu_count else "cpu"

    @cached_property
    def local_gpus(self) -> list[Gpu]:
        """The GPUs that a local run uses. With `device: cuda`, the user may have a torch build for older ones."""
        compatible = [gpu for gpu in self._visible_gpus if not gpu.find_incompatibility()]
        gpus = compatible or (self._visible_gpus if self.declared.device == "cuda" else [])
        if gpus and self.profile.training_gpu_count > len(gpus):
            raise LowmtError(
                f"set-resources.{self.profile.training_rule}: it requests {self.profile.training_gpu_count} GPUs, and "
                f"this host has {len(gpus)} that torch can use. Request fewer, or remove the request."
            )
        return gpus

    @property
    def cores(self) -> int:
        """The cores of one job. The jobs on a local run's GPUs must fit within `core_limit` together."""
        default = CORES_PER_GPU if self.device == "cuda" else min(os.process_cpu_count() or 1, MAX_CORES)
        limit = max(self.core_limit // (len(self.local_gpus) or 1), 1) if self.core_limit else default
        return self.declared.cores or min(default, limit)

    @cached_property
    def gflops(self) -> float:
        if self.declared.gflops:
            return self.declared.gflops
        if self.device == "cuda":
            return min(self._local_gpu_gflops.values(), default=estimate_gpu_gflops(self._requested_gpu))
        key = {"kind": "core_gflops", "host": os.uname().nodename}
        return self.state.get_or_measure(key, _measure_core_gflops) * self.cores**CORE_SCALING_EXPONENT

    def count_concurrent_trainings(self, model_count: int) -> int:
        """Return how many of a node's `model_count` models train at once. The result divides the cores evenly."""
        return (
            math.gcd(model_count, self.cores, MAX_CONCURRENT_TRAININGS) if self.device == "cpu" and model_count else 1
        )

    def get_training_gflops(self, model_count: int) -> float:
        """Return the total throughput of the concurrent trainings. Processes scale better than threads."""
        return self.gflops * self.count_concurrent_trainings(model_count) ** (1 - CORE_SCALING_EXPONENT)

    def list_notices(self) -> list[str]:
        """Return an explanation for each visible GPU that the run does not use."""
        consequence = "so it is not used" if self.local_gpus else "so this run is planned for the CPU"
        return [
            f"The GPU {gpu.name} {gpu.find_incompatibility()}, {consequence}. docs/cluster.md lists the requirements, "
            "and explains how to use another torch build."
            for gpu in self._visible_gpus
            if gpu not in self.local_gpus
        ]

    def describe_gpu(self) -> str:
        """Return a noun phrase for the GPU that `gflops` rates: the slowest local one, or the profile's."""
        if self.declared.gflops:
            return f"a GPU of {self.declared.gflops:,g} GFLOP/s, as `hardware.gflops` declares"
        if self._local_gpu_gflops:
            return f"this host's {min(self._local_gpu_gflops, key=self._local_gpu_gflops.__getitem__)}"
        if model := find_gpu_model(self._requested_gpu):
            return f"the {model} that the profile requests"
        return (
            f"a {DEFAULT_GPU.upper()}, since no known GPU is named. Set the profile's `gpu_model`, or `hardware.gflops`"
        )

    @cached_property
    def _local_gpu_gflops(self) -> dict[str, float]:
        """The throughput of each model among `local_gpus`, by name."""
        gpus_by_name = {gpu.name: gpu for gpu in self.local_gpus}
        return {name: estimate_gpu_gflops(name, self._measure_bandwidth(gpu)) for name, gpu in gpus_by_name.items()}

    @property
    def _requested_gpu(self) -> str:
        return " ".join(str(self.profile.training_resources.get(name)) for name in GPU_NAMING_RESOURCES)

    def _measure_bandwidth(self, gpu: Gpu) -> float | None:
        key = {"kind": "gpu_bandwidth", "host": os.uname().nodename, "gpu": gpu.name}
        return self.state.get_or_measure(key, lambda: measure_gpu_bandwidth(gpu.id))

    @cached_property
    def _visible_gpus(self) -> list[Gpu]:
        """This host's GPUs, or none for a cluster run or with `device: cpu`."""
        return list_visible_gpus() if self.profile.is_local and self.declared.device != "cpu" else []


def _measure_core_gflops() -> float:
    flags = read_cpu_flags()
    # NumPy reads its kernel and its thread count from the environment on import, so this needs a new process.
    variables = {"OPENBLAS_NUM_THREADS": "1"} | ({"OPENBLAS_CORETYPE": "Haswell"} if "avx2" in flags else {})
    command = [sys.executable, "-c", MATMUL_BENCHMARK]
    output = subprocess.run(command, env=os.environ | variables, capture_output=True, check=True).stdout
    return float(output) * (BF16_TRAINING_SPEEDUP if "avx512_bf16" in flags else FP32_TRAINING_SPEEDUP)
