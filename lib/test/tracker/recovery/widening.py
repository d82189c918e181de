"""The default recovery: hold a lost target's box, widen the search around it, then sweep the frame."""

import math

from ....utils.crop import Box, Window
from ..core.target import Target
from . import Detect, Detection, NoRecovery, centre, note_area, recent_side, search_window

WIDENING = 1.12  # per lost frame
WIDENING_STEPS = 6  # up to twice the side: in a wider crop the target is too small to recognise
TILE_WIDENING = 1.5
TILE_STRIDE = 0.75  # of a tile's side, so that at least one tile holds the whole target
FAR = 2.0  # box sides from where the target was lost
FAR_PENALTY = 0.6  # the factor on the score of a re-detection that far away


class WideningSearch(NoRecovery):
    def window(self, target: Target, size: tuple[int, int]) -> Window:
        """Widen the window at first. Then alternate between one tile of the frame and the widening windows again.

        Most targets reappear where they vanished, so half of the frames keep searching there.
        """
        box, factor = _expected_box(target), self.cfg.search_factor
        if target.lost_frames <= WIDENING_STEPS:
            return search_window(box, factor * WIDENING**target.lost_frames)
        turn, sweeping = divmod(target.lost_frames - WIDENING_STEPS - 1, 2)
        if not sweeping:
            return search_window(box, factor * WIDENING ** (turn % (WIDENING_STEPS + 1)))
        side = search_window(box, factor * TILE_WIDENING).side
        columns, rows = (math.ceil(extent / (side * TILE_STRIDE)) for extent in size)
        row, column = divmod(turn % (rows * columns), columns)
        return Window((column + 0.5) * size[0] / columns - side / 2, (row + 0.5) * size[1] / rows - side / 2, side)

    def window_influence(self, target: Target) -> float:
        """Switch the Hann window off for a lost target, which is no more likely at the centre than elsewhere."""
        return 0 if target.lost_frames else super().window_influence(target)

    def reconsider(self, target: Target, found: Detection, size: tuple[int, int], detect: Detect) -> Detection:
        """Penalise distant re-detections, which are often distractors."""
        if not target.lost_frames:
            return found
        distance = math.dist(centre(found.box), centre(target.box))
        farness = min(1.0, distance / (FAR * recent_side(target)))
        return found._replace(score=found.score * (1 - (1 - FAR_PENALTY) * farness))

    def advance(self, target: Target, found: Detection, lost: bool, size: tuple[int, int]) -> None:
        target.lost_frames = target.lost_frames + 1 if lost else 0
        super().advance(target, found._replace(box=target.box) if lost else found, lost, size)
        if not lost:
            note_area(target)


def _expected_box(target: Target) -> Box:
    """Return the box to search around. A lost target's is scaled to its recent area.

    The last box before a target is lost is often a sliver, cut off by the frame's edge or an occluder.
    """
    if not target.lost_frames:
        return target.box
    x, y, w, h = target.box
    scale = math.sqrt(target.area / (w * h))
    return x + w * (1 - scale) / 2, y + h * (1 - scale) / 2, w * scale, h * scale


def get_recovery_class() -> type[NoRecovery]:
    return WideningSearch
