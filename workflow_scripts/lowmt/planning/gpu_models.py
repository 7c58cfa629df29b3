"""Common GPUs by name, and the training throughput that their specifications suggest."""

import re
from typing import NamedTuple


class GpuSpecification(NamedTuple):
    teraflops: float  # the peak of dense half-precision products with fp32 accumulation
    bandwidth: float  # the peak of its memory, in GB/s


# The vendor's nominal figures. A name with several variants has those of the slowest common one.
GPU_SPECIFICATIONS = {
    "v100": GpuSpecification(112, 900),
    "t4": GpuSpecification(65, 320),
    "a10": GpuSpecification(125, 600),
    "a10g": GpuSpecification(70, 600),
    "a30": GpuSpecification(165, 933),
    "a40": GpuSpecification(150, 696),
    "a100": GpuSpecification(312, 1555),
    "a800": GpuSpecification(312, 1555),
    "l4": GpuSpecification(121, 300),
    "l40": GpuSpecification(181, 864),
    "l40s": GpuSpecification(362, 864),
    "h100": GpuSpecification(756, 2000),
    "h800": GpuSpecification(756, 2000),
    "h200": GpuSpecification(835, 4800),
    "gh200": GpuSpecification(989, 4000),
    "b200": GpuSpecification(2250, 7700),
    "gb200": GpuSpecification(2500, 8000),
    "a5000": GpuSpecification(111, 768),
    "a6000": GpuSpecification(155, 768),
    "2080": GpuSpecification(40, 448),
    "3090": GpuSpecification(71, 936),
    "4090": GpuSpecification(165, 1008),
    "5090": GpuSpecification(209, 1792),
}
DEFAULT_GPU = "t4"  # the slowest cluster GPU that the pinned torch supports, so that a budget is kept
MIG_SLICE_COUNT = 7
# Assumptions, for a model of `costs.REFERENCE_WIDTH`.
MATMUL_EFFICIENCY, BANDWIDTH_EFFICIENCY = 0.6, 0.85  # the fractions of each peak that a kernel reaches
FLOPS_PER_BYTE = 240  # an update's matrix FLOPs for each byte that its other kernels move


class GpuModel(NamedTuple):
    name: str  # a key of `GPU_SPECIFICATIONS`
    slice_count: int  # of `MIG_SLICE_COUNT`

    def __str__(self) -> str:
        slices = "" if self.slice_count == MIG_SLICE_COUNT else f" ({self.slice_count} of {MIG_SLICE_COUNT} MIG slices)"
        return self.name.upper() + slices


def find_gpu_model(description: str) -> GpuModel | None:
    """Return the first GPU that `description` names, such as `gpu:a100_3g.20gb:2`."""
    words = re.sub(r"gpu|nvidia|tesla|rtx", " ", description.lower())
    names = "|".join(sorted(GPU_SPECIFICATIONS, key=len, reverse=True))
    if not (match := re.search(rf"(?<![a-z\d])({names})(?!\d)", words)):
        return None
    mig_profile = re.search(r"([1-7])g\.\d+gb", words)
    return GpuModel(match[1], int(mig_profile[1]) if mig_profile else MIG_SLICE_COUNT)


def find_gpu_specification(description: str) -> GpuSpecification | None:
    if not (model := find_gpu_model(description)):
        return None
    fraction = model.slice_count / MIG_SLICE_COUNT
    return GpuSpecification(*(value * fraction for value in GPU_SPECIFICATIONS[model.name]))


def estimate_gpu_gflops(description: str, measured_bandwidth: float | None = None) -> float:
    """Return the effective training throughput of the GPU in `description`.

    An unknown GPU with a `measured_bandwidth` gets the default one's ratio of arithmetic to bandwidth.
    """
    known = find_gpu_specification(description)
    teraflops, peak_bandwidth = known or GPU_SPECIFICATIONS[DEFAULT_GPU]
    bandwidth = measured_bandwidth or BANDWIDTH_EFFICIENCY * peak_bandwidth
    if not known:
        teraflops *= bandwidth / (BANDWIDTH_EFFICIENCY * peak_bandwidth)
    return 1 / (1 / (MATMUL_EFFICIENCY * teraflops * 1000) + 1 / (FLOPS_PER_BYTE * bandwidth))
