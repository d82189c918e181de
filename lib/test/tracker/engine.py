"""The one tracking loop. It steps a list of targets, each on its own frame, and imports no torch."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...config.schema import Config
from ...utils.crop import Box, BoxLike, Image, Window, crop, window_around
from ...utils.errors import RunError
from .backend import Backend, Floats, Tokens
from .checks import checked_box
from .search import clipped, recent_area, search_window, trust, with_area

PROTOCOL = 1  # part of the fingerprint of stored results: raise it when the same weights would give other boxes


@dataclass(frozen=True)
class Result:
    """One target on one frame."""

    box: Box  # x, y, w, h in pixels, inside the frame
    score: float  # the network's confidence in the box, from 0 to 1
    lost: bool  # the score is under TEST.LOST_THRESHOLD
    score_map: Floats = field(repr=False, compare=False)  # (G, G), before the Hann window
    window: Window = field(repr=False, compare=False)  # the square of the frame that the score map covers


class Template(NamedTuple):
    tokens: Tokens
    crop: Image
    frame: int  # frames since the target was started


@dataclass
class Target:
    """All that is remembered of one target."""

    box: Box
    templates: list[Template]  # the first frame's, then the dynamic ones from oldest to newest
    area: float  # of late; see `recent_area`
    frame: int = 0
    lost_frames: int = 0  # in a row; counted only when recovering

    @property
    def expected(self) -> Box:
        """Where, and how large, it is sought."""
        return with_area(self.box, self.area) if self.lost_frames else self.box


class Engine:
    """With `recover`, a lost target keeps its last confident box and is searched for more and more widely.

    Without it the protocol is the paper's: every prediction is taken.
    """

    def __init__(self, backend: Backend, cfg: Config, *, recover: bool = False) -> None:
        self.backend = backend
        self.cfg = cfg
        self.recover = recover

    def start(self, frame: Image, box_xywh: BoxLike) -> Target:
        """A new target. Every template slot starts as this frame."""
        box = checked_box(box_xywh, frame)
        return Target(box, self._templates([(frame, box, 0)]) * self.cfg.DATA.TEMPLATE.NUMBER, box[2] * box[3])

    def step(
        self, targets: Sequence[Target], frames: Sequence[Image], truths: Sequence[Box | None] | None = None
    ) -> list[Result]:
        """Advance each target by one frame, in one batch. `truths` are the oracle's boxes, None where hidden."""
        if not targets:
            return []
        test, search_size, factor = self.cfg.TEST, self.cfg.DATA.SEARCH.SIZE, self.cfg.search_factor
        windows = [
            search_window(target.expected, factor, target.lost_frames, frame.shape[1], frame.shape[0])
            for target, frame in zip(targets, frames, strict=True)
        ]
        search = np.stack([crop(frame, window, search_size) for frame, window in zip(frames, windows, strict=True)])
        slots = [[template.tokens for template in target.templates] for target in targets]
        shown = {row: (frames[row], truth, 0) for row, truth in enumerate(truths or ()) if truth is not None}
        for row, template in zip(shown, self._templates(list(shown.values())), strict=True):
            slots[row][-1] = template.tokens  # Figure 1; for this frame alone
        # A lost target is no likelier at the centre of its window than anywhere else.
        influence = np.array([0 if target.lost_frames else test.WINDOW_INFLUENCE for target in targets], np.float32)

        peaks, score_maps = self.backend.locate(slots, search, influence)
        if not np.isfinite(peaks).all():
            raise RunError(f"The network's output is not finite, with TEST.PRECISION {test.PRECISION}.")

        results, renewing = [], []
        for target, frame, window, peak, score_map in zip(
            targets, frames, windows, peaks.tolist(), score_maps, strict=True
        ):
            *box_cxcywh, score, windowed_score = peak
            found = self._moved(target.box, window, box_cxcywh)
            if target.lost_frames:
                score *= trust(target.expected, found)
            lost = score < test.LOST_THRESHOLD
            target.frame += 1
            target.lost_frames = target.lost_frames + 1 if lost and self.recover else 0
            target.box = clipped(target.box if target.lost_frames else found, frame.shape[1], frame.shape[0])
            if not lost:
                target.area = recent_area(target.area, target.box)
            results.append(Result(target.box, score, lost, score_map, window))
            due = len(target.templates) > 1 and target.frame % test.UPDATE_INTERVAL == 0
            if due and windowed_score > test.UPDATE_THRESHOLD and not target.lost_frames:
                renewing.append((target, frame))

        renewed = self._templates([(frame, target.box, target.frame) for target, frame in renewing])
        for (target, _), template in zip(renewing, renewed, strict=True):
            target.templates = [target.templates[0], *target.templates[2:], template]
        return results

    def _moved(self, last_xywh: Box, window: Window, shares_cxcywh: Sequence[float]) -> Box:
        centre_x, centre_y, w, h = window.to_image(shares_cxcywh)
        rate = self.cfg.TEST.SIZE_RATE
        w, h = (1 - rate) * last_xywh[2] + rate * w, (1 - rate) * last_xywh[3] + rate * h
        return centre_x - w / 2, centre_y - h / 2, w, h

    def _templates(self, requests: Sequence[tuple[Image, Box, int]]) -> list[Template]:
        """Crop and embed one template per (frame, box, frame number)."""
        if not requests:
            return []
        crops, shares = [], []
        for frame, box, _ in requests:
            window = window_around(box, self.cfg.template_factor)
            crops.append(crop(frame, window, self.cfg.DATA.TEMPLATE.SIZE))
            shares.append(window.to_crop(box))
        embedded = self.backend.embed(np.stack(crops), np.array(shares, np.float32))
        return [Template(*parts) for parts in zip(embedded, crops, (number for *_, number in requests), strict=True)]
