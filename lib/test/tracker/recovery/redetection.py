"""The starter's recovery: keep following the best guess, and search elsewhere too until the tracker is sure again.

After an occlusion a tracker often settles on a distractor, with a middling score. The real target scores higher, so
the search goes on beside the usual tracking, and a clearly better detection takes over. The thresholds suit a network
that was trained on crops without the target, and so scores them near 0.
"""

import math
from dataclasses import dataclass

from ....utils.crop import Box, Window
from ..core.checks import clipped
from ..core.target import Target
from . import Detect, Detection, NoRecovery, centre, note_area, recent_side, smoothed

DOUBT_SCORE = 0.4  # a lower score starts the search
SURE_SCORE = 0.62  # a higher smoothed score ends it
HOLD_SCORE = 0.15  # a lower score leaves the box where it is
FULL_RESIZE_SCORE = 0.8  # at lower scores the size changes more slowly
SCORE_SMOOTHING = 0.7  # per frame
AREA_SCORE = 0.7  # the recent area may shrink on frames that score higher

FIRST_WIDENING, TILE_WIDENING = 1.6, 1.5  # of the extra window, against the usual one
CANDIDATE_SCORE = 0.25  # a better detection in the extra window is checked in a centred one
NEAR_SCORE, FAR_SCORE = 0.5, 0.6  # needed to take over: beside the box, and from FAR box sides away
FAR = 3.0
SIZE_PENALTY = 0.3  # its score is divided by this power of the ratio between its size and the recent one
MARGIN = 0.15  # by which it must also beat the present score
NEAR_REACH = 0.25  # in sides of the extra window; it grows with the root of the time in doubt
NEAR_TURNS = 5  # before the whole frame is searched
R2_STEPS = 0.754878, 0.569840


@dataclass
class Memory:
    """What the recovery knows of one target."""

    sure_box: Box  # the last box before the doubt
    score: float = 0.7  # smoothed
    moved: bool = False  # whether a re-detection took over on this frame


class Redetection(NoRecovery):
    def window(self, target: Target, size: tuple[int, int]) -> Window:
        """In doubt, go half way back to the target's recent size, since the box may have shrunk to a sliver."""
        window = super().window(target, size)
        if not target.lost_frames:
            return window
        return _square(centre(target.box), math.sqrt(window.side * self.cfg.search_factor * recent_side(target)))

    def reconsider(self, target: Target, found: Detection, size: tuple[int, int], detect: Detect) -> Detection:
        """In doubt, search one more window, and return what it holds if that is clearly better."""
        if __name__ not in target.extras:
            target.extras[__name__] = Memory(target.box)
        memory = target.extras[__name__]
        memory.moved = False
        if not target.lost_frames and found.score >= DOUBT_SCORE:
            return found
        side = recent_side(target)
        rival = detect(self._extra_window(target, memory, size), 0)
        is_elsewhere = math.dist(centre(rival.box), centre(found.box)) > side / 2
        if not is_elsewhere or rival.score <= max(CANDIDATE_SCORE, found.score - 0.1):
            return found
        rival = detect(_square(centre(rival.box), self.cfg.search_factor * side), self.cfg.TEST.WINDOW_INFLUENCE)
        farness = min(1.0, math.dist(centre(rival.box), centre(target.box)) / (FAR * side))
        present = max(found.score, memory.score if target.lost_frames else 0)
        likeness = math.exp(-SIZE_PENALTY * abs(math.log(math.sqrt(rival.box[2] * rival.box[3]) / side)))
        memory.moved = rival.score * likeness > max(NEAR_SCORE + (FAR_SCORE - NEAR_SCORE) * farness, present + MARGIN)
        return rival if memory.moved else found

    def advance(self, target: Target, found: Detection, lost: bool, size: tuple[int, int]) -> None:
        memory = target.extras[__name__]
        is_low = found.score < DOUBT_SCORE
        doubt_begins = not target.lost_frames and (is_low or memory.moved)
        kept = 0 if doubt_begins or memory.moved else SCORE_SMOOTHING
        memory.score = kept * memory.score + (1 - kept) * found.score
        if found.score >= HOLD_SCORE:
            rate = 1.0 if memory.moved else self.cfg.TEST.SIZE_RATE * min(1.0, found.score / FULL_RESIZE_SCORE)
            target.box = clipped(smoothed(found.box, target.box, rate), *size)
        if is_low or memory.moved or (target.lost_frames and memory.score <= SURE_SCORE):
            target.lost_frames += 1
        else:
            target.lost_frames, memory.sure_box = 0, target.box
            note_area(target, may_shrink=found.score > AREA_SCORE)

    def _extra_window(self, target: Target, memory: Memory, size: tuple[int, int]) -> Window:
        """Return a wider window at first. Then take turns between the last sure box's surroundings and the whole frame.

        The places follow the R2 sequence, which covers an area evenly however early it is cut off.
        """
        usual = self.cfg.search_factor * recent_side(target)
        if not target.lost_frames:
            return _square(centre(target.box), FIRST_WIDENING * usual)
        side, (turn, is_near) = TILE_WIDENING * usual, divmod(target.lost_frames, 2)
        reach = side * NEAR_REACH * math.sqrt(1 + target.lost_frames) if is_near or turn < NEAR_TURNS else math.inf
        count = target.lost_frames if turn < NEAR_TURNS else turn
        places = zip(centre(memory.sure_box), size, R2_STEPS, strict=True)
        x, y = (
            _between(middle, reach, 0.3 * side, length, (0.5 + count * step) % 1) for middle, length, step in places
        )
        return _square((x, y), side)


def _square(middle: tuple[float, float], side: float) -> Window:
    return Window(middle[0] - side / 2, middle[1] - side / 2, side)


def _between(middle: float, reach: float, margin: float, length: float, fraction: float) -> float:
    """Return the position `fraction` of the way across `middle` +- `reach`, cut to `margin` from the frame's edges."""
    margin = min(margin, length / 2)
    low, high = (min(max(end, margin), length - margin) for end in (middle - reach, middle + reach))
    return low + fraction * (high - low)


def get_recovery_class() -> type[NoRecovery]:
    return Redetection
