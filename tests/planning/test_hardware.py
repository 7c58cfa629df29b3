"""The device and the GPUs that a plan selects."""

import pytest

from lowmt.config.settings import Architecture, Training
from lowmt.environments.device import validate_compute_capability
from lowmt.environments.gpu_bandwidth import measure_gpu_bandwidth
from lowmt.environments.gpus import list_visible_gpus
from lowmt.errors import LowmtError
from lowmt.planning.costs import ModelDimensions, estimate_update_seconds
from lowmt.planning.gpu_models import GPU_SPECIFICATIONS, estimate_gpu_gflops, find_gpu_specification
from lowmt.planning.resources import estimate_resources
from lowmt.workflow.profile import Profile
from nvidia import A100, V100, install_nvidia_smi
from project import build_plan

UNDECLARED = {"gflops": 100}


def test_plan_uses_all_local_gpus_and_divides_the_cores(monkeypatch):
    install_nvidia_smi(monkeypatch, [A100, ("Tesla T4", "7.5"), ("NVIDIA B200", "10.0")])
    plan = build_plan(hardware=UNDECLARED, cores=6)
    assert (plan.device, plan.gpu_ids, plan.cores, plan.notices) == (
        "cuda",
        ["GPU-0abc", "GPU-1abc", "GPU-2abc"],
        2,
        [],
    )


@pytest.mark.parametrize(
    ("selection", "gpu_ids"),
    [
        ("2,0", ["2", "0"]),
        ("GPU-1a", ["GPU-1a"]),
        ("1,7,2", ["1"]),
        ("MIG-a,MIG-b", ["MIG-a", "MIG-b"]),
        ("", []),
        ("-1", []),
    ],
)
def test_plan_uses_only_visible_gpus(monkeypatch, selection, gpu_ids):
    install_nvidia_smi(monkeypatch, [A100] * 3)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", selection)
    plan = build_plan(hardware=UNDECLARED)
    assert (plan.gpu_ids, plan.device) == (gpu_ids, "cuda" if gpu_ids else "cpu")


@pytest.mark.parametrize(
    ("gpu", "driver", "reason"),
    [
        (V100, "580.65.06", "Tesla V100-PCIE-32GB has compute capability 7.0, and torch requires 7.5"),
        (A100, "570.133.07", "has driver 570.133.07, and torch requires 580"),
        (A100, "470.182.03", "has driver 470.182.03, and torch requires 580"),
    ],
)
def test_incompatible_gpu_is_explained_and_plan_is_for_cpu(monkeypatch, gpu, driver, reason):
    install_nvidia_smi(monkeypatch, [gpu, gpu], driver)
    plan = build_plan(hardware=UNDECLARED)
    (notice,) = plan.notices
    assert (plan.device, plan.gpu_ids) == ("cpu", [])
    assert f"{reason}, so this run is planned for the CPU" in notice


def test_incompatible_gpu_beside_compatible_one_is_skipped(monkeypatch):
    install_nvidia_smi(monkeypatch, [V100, A100])
    plan = build_plan(hardware=UNDECLARED)
    assert plan.gpu_ids == ["GPU-1abc"]
    assert "so it is not used" in plan.notices[0]


@pytest.mark.parametrize(("device", "gpu_ids"), [("cuda", ["GPU-0abc"]), ("cpu", [])])
def test_declared_device_overrides_compatibility_check(monkeypatch, device, gpu_ids):
    install_nvidia_smi(monkeypatch, [V100])
    plan = build_plan(hardware=UNDECLARED | {"device": device})
    assert (plan.device, plan.gpu_ids, plan.notices) == (device, gpu_ids, [])


def test_plan_is_for_cpu_when_nvidia_smi_fails(monkeypatch):
    install_nvidia_smi(monkeypatch, []).write_text("#!/bin/sh\necho 'NVIDIA-SMI has failed'\nexit 9\n")
    assert build_plan(hardware=UNDECLARED).device == "cpu"


@pytest.mark.parametrize(
    ("login_gpu", "training", "device"),
    [(A100, {}, "cpu"), (V100, {"gpu": 4}, "cuda"), (V100, {"gpu_model": "a100"}, "cuda")],
)
def test_cluster_plan_ignores_login_node_gpus(monkeypatch, login_gpu, training, device):
    install_nvidia_smi(monkeypatch, [login_gpu])
    plan = build_plan(hardware=UNDECLARED, profile=Profile(is_local=False, rule_resources={"train": training}))
    assert (plan.device, plan.gpu_ids, plan.notices) == (device, [], [])


def test_requesting_more_gpus_than_present_raises_error(monkeypatch):
    install_nvidia_smi(monkeypatch, [A100] * 2)
    with pytest.raises(LowmtError, match="requests 4 GPUs, and this host has 2"):
        build_plan(hardware=UNDECLARED, profile=Profile(rule_resources={"train": {"gpu": 4}}))


@pytest.mark.parametrize(
    ("node", "process_counts"),
    [
        ({}, [1]),
        ({"batch_tokens": 8192}, [2]),
        ({"accumulate": 64}, [4]),
        ({"accumulate": 64, "per": "direction"}, [2, 2]),
    ],
)
def test_local_training_spans_gpus_by_update_size(monkeypatch, node, process_counts):
    install_nvidia_smi(monkeypatch, [A100] * 4)
    plan = build_plan(hardware=UNDECLARED, models={"baseline": node})
    assert [estimate_resources(job, plan).process_count for job in plan.train.values()] == process_counts


def test_validate_compute_capability_rejects_only_older_gpus():
    architectures = ["sm_75", "sm_90a", "sm_120", "compute_120"]
    for capability in [(7, 5), (8, 9), (12, 0)]:
        validate_compute_capability("new", capability, architectures)
    with pytest.raises(LowmtError, match=r"V100 on .* has compute capability 7\.0, and this torch build requires 7\.5"):
        validate_compute_capability("V100", (7, 0), architectures)


@pytest.mark.parametrize(
    ("description", "name"),
    [
        ("NVIDIA A100-SXM4-40GB", "a100"),
        ("Tesla T4", "t4"),
        ("NVIDIA L40S", "l40s"),
        ("NVIDIA GH200 480GB", "gh200"),
        ("NVIDIA GeForce RTX 4090", "4090"),
        ("gpu:nvidia_h100_80gb_hbm3:2", "h100"),
        ("gpuA40x4", "a40"),
        ("rtx3090", "3090"),
        ("test4", None),
        ("NVIDIA RTX A4000", None),
    ],
)
def test_find_gpu_specification_reads_device_and_cluster_names(description, name):
    assert find_gpu_specification(description) == GPU_SPECIFICATIONS.get(name)


def test_estimate_gpu_gflops_follows_measured_bandwidth_and_mig_slices():
    assert estimate_gpu_gflops("a100", 1300) < estimate_gpu_gflops("a100", 1700) < 1.2 * estimate_gpu_gflops("a100")
    assert estimate_gpu_gflops("unknown", 2000) == pytest.approx(2 * estimate_gpu_gflops("unknown", 1000))
    assert estimate_gpu_gflops("a100_3g.20gb") == pytest.approx(3 / 7 * estimate_gpu_gflops("a100"))


@pytest.mark.parametrize(
    ("training", "name"),
    [
        ({"gpu_model": "h100"}, "h100"),
        ({"gres": "gpu:a100:2", "slurm_partition": "h100"}, "a100"),
        ({"gpu": 1, "constraint": "l40s"}, "l40s"),
        ({"gpu": 1, "slurm_partition": "gpu"}, "t4"),
    ],
)
def test_cluster_plan_has_throughput_of_the_requested_gpu(training, name):
    plan = build_plan(hardware={}, profile=Profile(is_local=False, rule_resources={"train": training}))
    assert plan.gflops == estimate_gpu_gflops(name)


def test_local_plan_uses_name_of_slowest_gpu_when_it_cannot_measure(monkeypatch):
    install_nvidia_smi(monkeypatch, [A100, ("NVIDIA L4", "8.9")])
    assert build_plan(hardware={}).gflops == estimate_gpu_gflops("l4")


@pytest.mark.skipif(not list_visible_gpus(), reason="no GPU")
def test_measure_gpu_bandwidth_is_plausible():
    assert 50 < measure_gpu_bandwidth(list_visible_gpus()[0].id) < 30_000


def test_gpu_update_time_is_bound_by_latency_for_small_model_and_by_throughput_for_large_one():
    def estimate_speedup(architecture, batch_tokens):
        dimensions, training = ModelDimensions(architecture, 8000), Training(batch_tokens=batch_tokens)
        slow, fast = (estimate_update_seconds(dimensions, training, gflops, "cuda") for gflops in (1e5, 2e5))
        return slow / fast

    assert estimate_speedup(Architecture(width=128), 2000) < 1.3
    assert estimate_speedup(Architecture(encoder_layers=12, width=1024, ffn=4096), 16_000) > 1.8
