"""Apply a resolved `Device` to torch."""

import ctypes
import os
import warnings
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from numpy.typing import NDArray

from lowmt.environments.device import Device

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4  # parameters of glibc's `mallopt`


def get_compute_dtype(device: Device) -> torch.dtype:
    return getattr(torch, device.precision)


def enable_autocast(device: Device) -> AbstractContextManager[Any]:
    return nullcontext() if device.precision == "float32" else torch.autocast(device.type, get_compute_dtype(device))


def copy_to_device(array: NDArray[Any], device: Device) -> torch.Tensor:
    """Return `array` as a tensor on `device`. A copy from pinned memory does not wait for the GPU's queued work."""
    tensor = torch.from_numpy(array)
    return (tensor.pin_memory() if device.type == "cuda" else tensor).to(device.type, non_blocking=True)


def seed_generators(device: Device, seed: int) -> None:
    """Seed the generators that `device` uses. `torch.manual_seed` formats a stack trace for each absent backend."""
    torch.default_generator.manual_seed(seed)
    if device.type == "cuda":
        torch.cuda.manual_seed(seed)


def configure_process(device: Device) -> None:
    """Tune the process-wide settings of torch and of the allocator. Only a process that lowmt owns may call this."""
    if device.type == "cuda":
        torch.set_float32_matmul_precision("high")
        torch.backends.cuda.enable_cudnn_sdp(False)  # it compiles a kernel for each batch shape
        warnings.filterwarnings("ignore", "This instance was constructed with capturable=True")
    os.environ["ONEDNN_PRIMITIVE_CACHE_CAPACITY"] = "8192"  # the default of 1,024 kernels is too few for all shapes
    torch.set_flush_denormal(True)
    # By default glibc unmaps each large tensor when it is freed, and the next update faults its pages in again.
    libc = ctypes.CDLL(None)
    libc.mallopt(M_MMAP_MAX, 0)
    libc.mallopt(M_TRIM_THRESHOLD, 2**31 - 1)
