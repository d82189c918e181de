"""The loader as the training loop uses it: sized for this machine, checked for bad frames, and timed."""

import math
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial

from ...config.schema import TrainConfig
from ...utils.process import usable_cores
from ..data.echo import echoed_steps
from ..data.loader import RawBatch, load_steps
from ..data.plan import BatchPlan
from ..data.sampler import Sampler
from ..world import World
from .health import Health, explained_failures

# The loader counts as the limit above this share of waiting. On a CPU it competes with the network for the same cores.
GPU_WAIT_LIMIT, CPU_WAIT_LIMIT = 0.2, 0.5


class Feed:
    def __init__(self, settings: TrainConfig, world: World) -> None:
        self.settings, self.world = settings, world
        self.workers = min(settings.NUM_WORKER, math.ceil(usable_cores() / world.local_size))
        self.health = Health()
        self.waited = 0.0  # seconds spent waiting for batches, in all

    @contextmanager
    def steps(self, sampler: Sampler, plan: BatchPlan, steps: range) -> Iterator[Iterator[list[RawBatch]]]:
        """Give this process's micro-batches for each step. The workers stop when the block ends."""
        load = partial(load_steps, sampler, workers=self.workers, pin_memory=self.world.device.type == "cuda")
        if sampler.cfg.DATA.ECHO.FACTOR > 1 and not sampler.validation:
            loader = echoed_steps(load, sampler.cfg, plan, steps, self.world.device)
        else:
            loader = load(plan, steps)
        with explained_failures(self.settings), closing(loader):
            yield self._timed(loader)

    def _timed(self, loader: Iterator[list[RawBatch]]) -> Iterator[list[RawBatch]]:
        asked_at = time.monotonic()
        for batches in loader:
            self.waited += time.monotonic() - asked_at
            for batch in batches:
                self.health.note_samples(batch.size, batch.skipped)
            yield batches
            asked_at = time.monotonic()

    def advice(self, wait_share: float) -> str | None:
        """Return what to change if a run that waits for this share of its time is limited by the loader."""
        if wait_share < (CPU_WAIT_LIMIT if self.world.device.type == "cpu" else GPU_WAIT_LIMIT):
            return None
        return (
            f"The loader is the limit: {wait_share:.0%} of the time goes on waiting for data, with {self.workers} "
            f"worker(s) per process on {usable_cores()} core(s). Raise TRAIN.NUM_WORKER if cores are free, move the "
            "data to a faster disk, run `patt pack-templates`, or reuse samples with DATA.ECHO.FACTOR."
        )
