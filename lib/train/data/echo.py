"""Data echoing: a GPU that outruns the loader trains on each loaded sample several times, augmented anew.

What a step gets depends only on the seed, the step and the rank, so a run still resumes exactly.
"""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from ...config.schema import Config
from ...utils.devices import on_device
from .augment import Augmentation
from .loader import RawBatch
from .plan import BatchPlan
from .processing import max_centre_offset

Loader = Generator[list[RawBatch], None, None]


class SampleBuffer:
    """Holds the samples of the last `slots` loaded steps on the training device."""

    def __init__(self, cfg: Config, slots: int, per_slot: int, device: torch.device) -> None:
        self.cfg, self.slots, self.per_slot, self.device = cfg, slots, per_slot, device
        self.tensors: dict[str, Tensor] = {}  # frame-first, as in a RawBatch

    def store(self, number: int, batches: list[RawBatch]) -> None:
        """Put the samples of load `number` in place of the oldest."""
        row = number % self.slots * self.per_slot
        for batch in batches:
            for name, value in batch.tensors.items():
                if name not in self.tensors:
                    shape = len(value), self.slots * self.per_slot, *value.shape[2:]
                    self.tensors[name] = torch.empty(shape, dtype=value.dtype, device=self.device)
                self.tensors[name][:, row : row + batch.size] = value.to(self.device, non_blocking=True)
            row += batch.size

    def draw(self, loaded: int, size: int, rng: np.random.Generator) -> dict[str, Tensor]:
        """Draw `size` samples. Each gets the augmentation of another, and its search crop is shifted a little."""
        rows, others = on_device(rng.integers(min(loaded, self.slots) * self.per_slot, size=(2, size)), self.device)
        drawn = {
            name: value[:, others if name in Augmentation._fields else rows] for name, value in self.tensors.items()
        }
        reach = self.cfg.MODEL.BACKBONE.STRIDE // 2
        shifts = on_device(rng.integers(-reach, reach + 1, (*drawn["search_anno"].shape[:2], 2)), self.device)
        drawn["search_images"], drawn["search_anno"] = shifted(
            drawn["search_images"], drawn["search_anno"], shifts, max_centre_offset(self.cfg)
        )
        return drawn


def shifted(images: Tensor, boxes_xywh: Tensor, shifts: Tensor, max_offset: float) -> tuple[Tensor, Tensor]:
    """Move crops (frames, B, S, S, 3) and their normalised boxes by `shifts` (frames, B, 2) pixels, repeating edges.

    A crop stays if its box's centre would end more than `max_offset` from the middle. One without a box always
    moves, or the repeated edge would tell the network that the target is there.
    """
    side, (corners, sizes) = images.shape[2], boxes_xywh.chunk(2, dim=2)
    present = (sizes > 0).all(dim=2, keepdim=True)
    fits = ((corners + sizes / 2 + shifts / side - 0.5).abs() <= max_offset).all(dim=2, keepdim=True)
    shifts = shifts * (fits | ~present)
    columns, rows = (torch.arange(side, device=images.device) - shifts[..., None]).clamp(0, side - 1).unbind(2)
    images = images.gather(2, rows[:, :, :, None, None].expand_as(images))
    images = images.gather(3, columns[:, :, None, :, None].expand_as(images))
    return images, torch.cat([corners + present * shifts / side, sizes], dim=2)


def echoed_steps(
    load: Callable[[BatchPlan, range], Loader], cfg: Config, plan: BatchPlan, steps: range, device: torch.device
) -> Loader:
    """Yield the micro-batches of `steps` from a buffer, into which one step in DATA.ECHO.FACTOR is loaded."""
    factor = cfg.DATA.ECHO.FACTOR

    def loads_before(step: int) -> int:
        return step // factor + factor  # with a head start, so that the first steps do not all see one batch

    whole = replace(plan, samples_per_epoch=plan.steps_per_epoch * plan.global_batch)  # no step is short
    slots = max(cfg.DATA.ECHO.BUFFER // plan.global_batch, 1)
    buffer = SampleBuffer(cfg, slots, sum(map(len, whole.micro_batches(0))), device)
    loaded = max(loads_before(steps.start) - slots, 0)  # a resumed run fills the buffer again
    with closing(load(whole, range(loaded * factor, loads_before(steps.stop - 1) * factor, factor))) as loader:
        for step in steps:
            skipped: list[str] = []
            while loaded < loads_before(step):
                buffer.store(loaded, batches := next(loader))
                skipped += (frame for batch in batches for frame in batch.skipped)
                loaded += 1
            sizes = [len(keys) for keys in plan.micro_batches(step)]
            drawn = buffer.draw(loaded, sum(sizes), np.random.default_rng([cfg.TRAIN.SEED, step, plan.rank]))
            parts = zip(*(value.split(sizes, dim=1) for value in drawn.values()), strict=True)
            yield [
                RawBatch(dict(zip(drawn, part, strict=True)), [] if index else skipped)
                for index, part in enumerate(parts)
            ]
