"""The future frame t' shows the target as unlike the past templates as a few candidates allow."""

import numpy as np
from numpy.typing import NDArray

from ....config.schema import Config
from ....datasets.sequence import Sequence
from ....utils.crop import Image, window_around
from . import SampleFrames, later_frames, paper

THUMBNAIL = 16  # pixels a side
OVERSAMPLING = 4  # crops are sampled bilinearly, so a direct thumbnail would alias
CROP_SIZE = THUMBNAIL * OVERSAMPLING


def choose_frames(sequence: Sequence, cfg: Config, rng: np.random.Generator) -> SampleFrames:
    """Choose the paper's frames, then as t' the candidate whose best correlation with a past template is lowest.

    The candidates are PATT.FUTURE_CANDIDATES random later frames within DATA.MAX_SAMPLE_INTERVAL of t.
    """
    assert cfg.PATT is not None
    frames = paper.choose_frames(sequence, cfg, rng)
    later = later_frames(sequence, frames.search)
    later = later[later <= frames.search + cfg.DATA.MAX_SAMPLE_INTERVAL]
    if len(later) < 2:
        return frames
    # A child generator leaves `rng` where the paper's choice leaves it, so the student sees the same sample.
    candidates = rng.spawn(1)[0].permutation(later)[: cfg.PATT.FUTURE_CANDIDATES]
    past = np.stack([_appearance(sequence, frame) for frame in set(frames.templates[: cfg.DATA.TEMPLATE.NUMBER])])
    return frames.with_future(min(candidates.tolist(), key=lambda frame: (past @ _appearance(sequence, frame)).max()))


def _appearance(sequence: Sequence, frame: int) -> NDArray[np.floating]:
    return thumbnail(*sequence.frames.crops(frame, [(window_around(sequence.boxes[frame], 1), CROP_SIZE)]))


def thumbnail(image: Image) -> NDArray[np.floating]:
    """Return a colour thumbnail of a crop of CROP_SIZE, flattened, with zero mean and unit length."""
    pixels = image.reshape(THUMBNAIL, OVERSAMPLING, THUMBNAIL, OVERSAMPLING, 3).mean(axis=(1, 3)).ravel()
    pixels -= pixels.mean()
    return pixels / max(float(np.linalg.norm(pixels)), 1e-6)
