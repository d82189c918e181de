"""What the torch back end does on hardware that the tests may not have."""

from unittest import mock

import numpy as np
import pytest
import torch

import lib
from lib.test.tracker.core.fixed_batches import WARM_UP_CALLS, CudaGraphs, FixedBatches
from lib.utils.devices import on_device
from tests.tracking.helpers import BOX, clip

FRAMES, _ = clip(2)


def first_result(tracker):
    tracker.init(FRAMES[0], BOX)
    return tracker.update(FRAMES[1])


@pytest.mark.parametrize(
    ("function", "answer"), [("mkldnn.is_available", False), ("cpu.get_cpu_capability", "SVE256")], ids=["mac", "arm"]
)
def test_without_onednn_the_plain_layers_give_the_same_box(weights, function, answer):
    usual = first_result(lib.load(weights, "cpu"))
    with mock.patch(f"torch.backends.{function}", return_value=answer):
        tracker = lib.load(weights, "cpu")
    assert not any("onednn" in type(layer).__module__ for layer in tracker.engine.backend.network.modules())
    assert first_result(tracker).box == pytest.approx(usual.box, abs=1e-2)


def test_a_step_waits_for_the_device_once(weights):
    tracker, downloads = lib.load(weights, "cpu"), []
    with mock.patch.object(torch.Tensor, "cpu", lambda tensor: downloads.append(tensor) or tensor):
        result = first_result(tracker)
    assert len(downloads) == 1
    assert result.score_map.shape == (4, 4) and result.score in result.score_map


def test_uploads_to_cuda_are_pinned_and_do_not_wait():
    device = torch.device("cuda:1")
    with mock.patch.object(torch.Tensor, "pin_memory") as pinned:
        on_device(np.zeros(3), device)
    pinned.return_value.to.assert_called_once_with(device, non_blocking=True)


def test_each_size_is_recorded_once_into_one_pool():
    step = mock.Mock(side_effect=lambda rows: [rows])  # its output is its buffer, as a replay would leave it
    with mock.patch("torch.cuda") as cuda:
        cuda.graph_pool_handle.side_effect = object
        batches = FixedBatches(step, CudaGraphs(torch.device("cuda")))
        for rows in (3, 4, 1, 3):
            values = torch.rand(rows, 2)
            assert torch.equal(batches(values)[0], values)
    assert step.call_count == 2 * (WARM_UP_CALLS + 1)
    assert cuda.CUDAGraph.return_value.replay.call_count == 4
    first, second = cuda.graph.call_args_list
    assert first.kwargs["pool"] is second.kwargs["pool"]
