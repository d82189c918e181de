"""From chosen frames to crops and their labels."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...config.schema import AugmentConfig, Config
from ...datasets.sequence import Sequence
from ...utils.crop import BoxLike, Image, Window, window_around
from .frames import SampleFrames
from .template_store import PackedSequence

NO_BOX = 0.0, 0.0, 0.0, 0.0  # the label of a search crop without the target
HIDDEN_FRAMES = 0.8  # the fraction of such crops that come from frames with a hidden target, where there are any


class Crops(NamedTuple):
    template_images: Image  # (slots, T, T, 3)
    template_anno: NDArray[np.float32]  # (slots, 4) normalised x, y, w, h
    search_images: Image  # (search frames, S, S, 3); most trackers have one
    search_anno: NDArray[np.float32]


def max_centre_offset(cfg: Config) -> float:
    """Return how far from the middle of the search crop a target's centre may lie, as a fraction of the crop's side.

    There it has a heatmap cell, mirrored or not. The focal loss then has one positive per sample, and is the same
    however a batch is split over devices. The paper's jitter never reaches this limit.
    """
    return max(0.5 - 0.501 * cfg.MODEL.BACKBONE.STRIDE / cfg.DATA.SEARCH.SIZE, 0)


def jittered_window(box_xywh: BoxLike, cfg: Config, rng: np.random.Generator) -> Window:
    """Return the search window around the box, with random jitter of its centre and scale."""
    search = cfg.DATA.SEARCH
    x, y, w, h = map(float, box_xywh)
    side = search.FACTOR * np.sqrt(w * h * np.exp(search.SCALE_JITTER * rng.standard_normal(2).sum()))
    limit = max_centre_offset(cfg)
    shift = np.clip(rng.uniform(-0.5, 0.5, 2) * search.CENTER_JITTER / search.FACTOR, -limit, limit)
    return Window(x + w / 2 + (shift[0] - 0.5) * side, y + h / 2 + (shift[1] - 0.5) * side, side)


def noisy_box(box_xywh: BoxLike, noise: float, rng: np.random.Generator) -> NDArray[np.floating]:
    """Return the box with noise like a tracker's error: usually small, sometimes large."""
    corner, size = np.reshape(box_xywh, (2, 2))
    shift, growth = noise * rng.uniform(0, 2) * rng.standard_normal((2, 2)) * [[0.6], [1.4]]
    found_size = size * np.exp(growth)
    return np.concatenate([corner + size * (0.5 + shift) - found_size / 2, found_size])


def without_target(sequence: Sequence, frame: int, window: Window, rng: np.random.Generator) -> tuple[int, Window]:
    """Return a frame and a window near the given ones, in which the target is not visible.

    In a generated clip that is often a frame without the target, around the place where it was last or next seen.
    (In real footage a frame without a box may only be unlabelled.) Otherwise the window moves to just beside the
    target, towards the middle of its range and so of the picture.
    """
    boxes, visible = sequence.boxes, sequence.visible
    centres = boxes[:, :2] + boxes[:, 2:] / 2
    if sequence.frames.generated and not visible.all() and rng.random() < HIDDEN_FRAMES:
        hidden, shown = int(rng.choice(np.flatnonzero(~visible))), np.flatnonzero(visible)
        dx, dy = centres[shown[np.abs(shown - hidden).argmin()]] - centres[frame]
        return hidden, Window(window.x + dx, window.y + dy, window.side)
    axis = rng.integers(2)
    start, extent = float(boxes[frame, axis]), float(boxes[frame, axis + 2])
    # A still image has no range, and its size is not known before decoding: there, go wherever the edge is not near.
    middle = centres[visible, axis].mean() if len(boxes) > 1 else window.side
    moved = start + extent if centres[frame, axis] < middle else start - window.side
    return frame, window._replace(y=moved) if axis else window._replace(x=moved)


def with_other_scene(crops: Crops, other: Sequence, frame: int, cfg: Config, rng: np.random.Generator) -> Crops:
    """Replace the first search crop by one around another sequence's target, and label the own target absent."""
    (image,) = other.frames.crops(frame, [(jittered_window(other.boxes[frame], cfg, rng), cfg.DATA.SEARCH.SIZE)])
    crops.search_images[0], crops.search_anno[0] = image, NO_BOX
    return crops


def with_more_searches(
    crops: Crops, sequence: Sequence, frames: SampleFrames, cfg: Config, rng: np.random.Generator
) -> Crops:
    """Append a search crop for each of `frames.more_searches`."""
    for frame in frames.more_searches:
        window = jittered_window(sequence.boxes[frame], cfg, rng)
        images = sequence.frames.crops(frame, [(window, cfg.DATA.SEARCH.SIZE)])
        crops = crops._replace(
            search_images=np.concatenate([crops.search_images, images]),
            search_anno=np.array([*crops.search_anno, window.to_crop(sequence.boxes[frame])], np.float32),
        )
    return crops


def cut_crops(
    sequence: Sequence,
    frames: SampleFrames,
    cfg: Config,
    augment: AugmentConfig,
    rng: np.random.Generator,
    packed: PackedSequence | None = None,
) -> Crops:
    """Cut a sample's templates and search crop, decoding each distinct frame once.

    With `packed` templates only the search frame is decoded. Its template is compared with the stored one, to detect
    changed pixels.
    """
    template, search = cfg.DATA.TEMPLATE, frames.search
    if cfg.is_student_only:
        # No teacher reads the privileged slots, so they repeat r_1 rather than cost a decoding and two crops.
        unread = len(frames.templates) - template.NUMBER
        frames = frames._replace(templates=frames.templates[: template.NUMBER] + frames.templates[:1] * unread)
    search_window = jittered_window(sequence.boxes[search], cfg, rng)
    search_box = search_window.to_crop(sequence.boxes[search])
    boxes = {frame: sequence.boxes[frame] for frame in frames.templates}
    dynamic = set(frames.templates[1 : template.NUMBER]) - {frames.templates[0], search}
    noisy = sorted(dynamic) if augment.TEMPLATE_NOISE else []
    boxes |= {frame: noisy_box(boxes[frame], augment.TEMPLATE_NOISE, rng) for frame in noisy}
    if augment.ABSENT and rng.random() < augment.ABSENT:
        search, search_window = without_target(sequence, search, search_window, rng)
        search_box, packed = NO_BOX, None
    if packed:
        boxes[search] = sequence.boxes[search]

    windows = {frame: window_around(box, template.FACTOR) for frame, box in boxes.items()}
    requests = {frame: [(window, template.SIZE)] for frame, window in windows.items()}
    requests.setdefault(search, []).append((search_window, cfg.DATA.SEARCH.SIZE))
    images = {}
    for frame, request in requests.items():
        stored = packed.template(frame) if packed and frame not in (search, *noisy) else None
        images[frame] = sequence.frames.crops(frame, request) if stored is None else [stored]
    if packed:
        packed.check(search, images[search][0])
    return Crops(
        np.stack([images[frame][0] for frame in frames.templates]),
        np.array([windows[frame].to_crop(boxes[frame]) for frame in frames.templates], np.float32),
        np.stack(images[search][-1:]),
        np.array([search_box], np.float32),
    )
