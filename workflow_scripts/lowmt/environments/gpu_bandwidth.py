"""Measure a GPU's memory bandwidth through the CUDA driver alone, since planning runs without torch."""

import ctypes
import os
import subprocess
import sys
import time
from typing import Any

BUFFER_BYTES, COPY_COUNT, TRIAL_COUNT = 2**28, 8, 20  # a buffer exceeds any GPU's cache
TIMEOUT_SECONDS = 60


def measure_gpu_bandwidth(gpu_id: str) -> float | None:
    """Return the GB/s that the GPU reads plus writes, or None if the driver refuses, as for a GPU that is full."""
    # In a process of its own, the CUDA context is released at once, and no job inherits it through a fork.
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": gpu_id}
    command = [sys.executable, "-I", __file__]
    try:
        result = subprocess.run(command, env=environment, capture_output=True, timeout=TIMEOUT_SECONDS, check=True)
    except subprocess.SubprocessError:
        return None
    return float(result.stdout)


def _time_device_copies() -> float:
    driver = ctypes.CDLL("libcuda.so.1")

    def call_driver(function_name: str, *arguments: Any) -> None:
        if status := driver[function_name](*arguments):
            sys.exit(f"{function_name} returned CUDA error {status}.")

    device, context, size = ctypes.c_int(), ctypes.c_void_p(), ctypes.c_size_t(BUFFER_BYTES)
    source, destination, durations = ctypes.c_uint64(), ctypes.c_uint64(), []
    call_driver("cuInit", 0)
    call_driver("cuDeviceGet", ctypes.byref(device), 0)
    call_driver("cuDevicePrimaryCtxRetain", ctypes.byref(context), device)
    call_driver("cuCtxSetCurrent", context)
    for pointer in (source, destination):
        call_driver("cuMemAlloc_v2", ctypes.byref(pointer), size)
    for _ in range(TRIAL_COUNT):
        start_time = time.perf_counter()
        for _ in range(COPY_COUNT):
            call_driver("cuMemcpyDtoD_v2", destination, source, size)
        call_driver("cuCtxSynchronize")
        durations.append(time.perf_counter() - start_time)
    return 2 * BUFFER_BYTES * COPY_COUNT / min(durations) / 1e9


if __name__ == "__main__":
    print(_time_device_copies())
