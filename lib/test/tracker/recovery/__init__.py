"""Searching for lost targets. `TEST.RECOVERY: <name>` finds `get_recovery_class()` in recovery/<name>.py."""

import math
from collections.abc import Callable
from typing import NamedTuple

from ....config.schema import Config
from ....utils import plugins
from ....utils.crop import Box, Window, window_around
from ..backend import Floats
from ..core.checks import clipped
from ..core.target import Target

MIN_SIDE = 10.0  # pixels; a smaller target is searched for as if it had this size
AREA_DECAY = 0.96  # per frame


class Detection(NamedTuple):
    """What one pass of the network found in one window."""

    box: Box  # in pixels
    score: float
    windowed_score: float
    score_map: Floats
    window: Window
    network_state: Floats | None


Detect = Callable[[Window, float], Detection]  # searches a window of this frame, with this weight on the Hann window


def search_window(box_xywh: Box, factor: float) -> Window:
    """Return the search window around a box."""
    x, y, w, h = box_xywh
    padded_w, padded_h = max(w, MIN_SIDE), max(h, MIN_SIDE)
    return window_around((x + (w - padded_w) / 2, y + (h - padded_h) / 2, padded_w, padded_h), factor)


def centre(box_xywh: Box) -> tuple[float, float]:
    return box_xywh[0] + box_xywh[2] / 2, box_xywh[1] + box_xywh[3] / 2


def recent_side(target: Target) -> float:
    """Return the side of a square with the target's recent area."""
    return max(math.sqrt(target.area), MIN_SIDE)


def note_area(target: Target, may_shrink: bool = True) -> None:
    """Update the target's recent area from its box. It grows at once and shrinks slowly."""
    target.area = max(target.area * (AREA_DECAY if may_shrink else 1), target.box[2] * target.box[3])


def smoothed(found_xywh: Box, previous_xywh: Box, rate: float) -> Box:
    """Return a box with the centre of the one found, whose size has moved towards that box's by `rate`."""
    x, y, w, h = found_xywh
    lag_w, lag_h = (1 - rate) * (previous_xywh[2] - w), (1 - rate) * (previous_xywh[3] - h)
    return x - lag_w / 2, y - lag_h / 2, w + lag_w, h + lag_h


class NoRecovery:
    """The paper's protocol, and the base class: search around the last box, and accept every prediction.

    One object serves all targets, so it keeps what it remembers about a target in the target.
    """

    def __init__(self, cfg: Config) -> None:
        self.cfg = cfg

    def window(self, target: Target, size: tuple[int, int]) -> Window:
        """Return where to search in the next frame, whose `size` is (width, height)."""
        return search_window(target.box, self.cfg.search_factor)

    def window_influence(self, target: Target) -> float:
        """Return the weight of the Hann window in the next frame."""
        return self.cfg.TEST.WINDOW_INFLUENCE

    def reconsider(self, target: Target, found: Detection, size: tuple[int, int], detect: Detect) -> Detection:
        """Return this frame's detection. A subclass may change its score, or `detect` in other windows."""
        return found

    def advance(self, target: Target, found: Detection, lost: bool, size: tuple[int, int]) -> None:
        """Move the target to the detection. A subclass counts the frames of its search in `target.lost_frames`."""
        target.box = clipped(smoothed(found.box, target.box, self.cfg.TEST.SIZE_RATE), *size)


def find_recovery(name: str) -> type[NoRecovery]:
    return plugins.find(__name__, name, "get_recovery_class", "TEST.RECOVERY")()
