"""The back end that runs a network in torch."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import nn

from ....config.schema import TrackingConfig
from ....models.deployed import DeployedNetwork, fold_batch_norms
from ....utils.devices import on_device
from ..backend import SMALL_NETWORK_BYTES, Crops, Floats, Tokens
from .fixed_batches import CudaGraphs, FixedBatches, Step
from .onednn import use_onednn

HALF_TYPES = {"fp16": torch.float16, "bf16": torch.bfloat16}


class TorchBackend:
    def __init__(self, network: DeployedNetwork, test: TrackingConfig, device: torch.device) -> None:
        self.device = device
        self.on_cpu = device.type == "cpu"
        fold_batch_norms(network.net.box_head)
        self.network, self.state_shape = network.to(device), network.state_shape
        self._size = sum(parameter.nbytes for parameter in network.parameters())
        self._half = HALF_TYPES.get(test.PRECISION)
        if self._half:
            # Autocast would convert these weights on every frame. Norms and the residual stream stay in float32.
            for layer in network.net.backbone.modules():
                if isinstance(layer, nn.Linear | nn.Conv2d):
                    layer.to(self._half)
        elif self.on_cpu and not test.COMPILE:  # the compiler chooses its own kernels
            use_onednn(network)
        self._locate: Step = network
        if test.COMPILE:
            self._locate = FixedBatches(torch.compile(network), CudaGraphs(device) if device.type == "cuda" else None)
        # Threads take turns on a GPU, and at the buffers of a compiled network; their crops overlap with it.
        takes_turns = test.COMPILE or not self.on_cpu
        self._lock: AbstractContextManager[Any] = threading.Lock() if takes_turns else nullcontext()

    def embed(self, templates: Crops, boxes_xywh: Floats) -> list[Tokens]:
        with self._running(len(templates)):
            tokens = self.network.embed(on_device(templates, self.device), on_device(boxes_xywh, self.device))
            return [row.clone() for row in tokens]  # a view would keep its whole batch alive

    def locate(
        self, slots: Sequence[Sequence[Tokens]], search: Crops, window_influence: Floats, *state: Floats
    ) -> Sequence[Floats]:
        with self._running(len(search)):
            tokens = torch.cat([template for row in slots for template in row]).unflatten(0, (len(slots), -1))
            arrays: list[np.ndarray] = [search, window_influence, *state]
            outputs = self._locate(tokens, *(on_device(array, self.device) for array in arrays))
            joined = torch.cat([each.flatten(1) for each in outputs], dim=1).cpu().numpy()  # one wait for the device
        parts = np.split(joined, np.cumsum([each.shape[1:].numel() for each in outputs[:-1]]), axis=1)
        return [part.reshape(each.shape) for part, each in zip(parts, outputs, strict=True)]

    @contextmanager
    def _running(self, rows: int) -> Iterator[None]:
        autocast = torch.autocast(self.device.type, self._half, enabled=bool(self._half), cache_enabled=False)
        # OpenMP's threads spin while they wait for each other, which on a busy machine takes ten times the work itself.
        one_thread = self.on_cpu and rows * self._size < SMALL_NETWORK_BYTES and torch.get_num_threads() > 1
        with self._lock, torch.inference_mode(), autocast, _openmp().limit(limits=1) if one_thread else nullcontext():
            yield


@cache
def _openmp() -> Any:
    """Return a handle on the calling thread's OpenMP limit. `torch.set_num_threads` would change every thread's."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="openmp")
