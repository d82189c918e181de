"""Where to look for a target: around its last box, and ever farther away while it is lost."""

import math

from ...utils.crop import Box, Window, window_around

MIN_SIDE = 10.0  # pixels; a smaller target is searched for as if it had this size
WIDENING = 1.12  # per lost frame
WIDENING_STEPS = 6  # up to twice the side: the network does not know its target when it is smaller still
TILE_WIDENING = 1.5
TILE_STRIDE = 0.75  # of a tile's side, so that the target is whole in at least one
FAR = 2.0  # box sides from where the target was lost
FAR_TRUST = 0.6  # what is left of the score of a find that far away
AREA_MEMORY = 0.96  # per frame


def recent_area(area_before: float, box_xywh: Box) -> float:
    """The target's area of late, after one more confident box: it grows at once and shrinks slowly.

    The last box before a target is lost is often a sliver, at the frame's edge or an obstacle's. A search at that
    size would not know the whole target.
    """
    return max(AREA_MEMORY * area_before, box_xywh[2] * box_xywh[3])


def with_area(box_xywh: Box, area: float) -> Box:
    """A box of the same centre and shape."""
    x, y, w, h = box_xywh
    scale = math.sqrt(area / (w * h))
    return x + w * (1 - scale) / 2, y + h * (1 - scale) / 2, w * scale, h * scale


def search_window(box_xywh: Box, factor: float, lost_frames: int, width: int, height: int) -> Window:
    """The window for the next frame, after `lost_frames` frames in a row without the target.

    It first widens around the box. After that, even frames sweep the whole image tile by tile, and odd frames
    repeat the widening, since most targets come back where they vanished.
    """
    x, y, w, h = box_xywh
    padded_w, padded_h = max(w, MIN_SIDE), max(h, MIN_SIDE)
    padded = x + (w - padded_w) / 2, y + (h - padded_h) / 2, padded_w, padded_h
    if lost_frames <= WIDENING_STEPS:
        return window_around(padded, factor * WIDENING**lost_frames)
    turn, sweeping = divmod(lost_frames - WIDENING_STEPS - 1, 2)
    if not sweeping:
        return window_around(padded, factor * WIDENING ** (turn % (WIDENING_STEPS + 1)))
    side = window_around(padded, factor * TILE_WIDENING).side
    columns, rows = (math.ceil(extent / (side * TILE_STRIDE)) for extent in (width, height))
    row, column = divmod(turn % (rows * columns), columns)
    return Window((column + 0.5) * width / columns - side / 2, (row + 0.5) * height / rows - side / 2, side)


def trust(last_xywh: Box, found_xywh: Box) -> float:
    """The factor on the score of a lost target's reappearance.

    A wide search meets look-alikes, and taking one is for good. So the farther a find, the surer it must be.
    """
    (x, y, w, h), (found_x, found_y, found_w, found_h) = last_xywh, found_xywh
    distance = math.hypot(found_x + found_w / 2 - x - w / 2, found_y + found_h / 2 - y - h / 2)
    return 1 - (1 - FAR_TRUST) * min(1.0, distance / (FAR * max(math.sqrt(w * h), MIN_SIDE)))


def clipped(box_xywh: Box, width: int, height: int) -> Box:
    """The part of the box inside the image; at least one pixel each way, so that it can be cropped around."""
    x, y, w, h = box_xywh
    left, top = min(max(x, 0.0), width - 1.0), min(max(y, 0.0), height - 1.0)
    right, bottom = min(max(x + w, left + 1), width), min(max(y + h, top + 1), height)
    return left, top, right - left, bottom - top
