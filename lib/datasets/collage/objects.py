"""Cut-out objects that come in several poses, and in groups that look alike."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import PIL.Image
from numpy.typing import NDArray

from ...utils.errors import FrameError, InputError
from ..frame_files import natural_order
from .photos import Cutout, cut_out, largest_part, shrunk

CACHED_OBJECTS = 4000  # per loader worker
MAX_LOOK_ALIKES = 3
MAX_POSE_SIDE = 200  # px; larger pictures are shrunk, since a collage seldom draws an object larger
MIN_POSE_AREA = 64  # px


class Poses(NamedTuple):
    """One object, as one or more pictures."""

    cutouts: list[Cutout]
    outlines: NDArray[np.floating]  # (poses, points, 2)

    @staticmethod
    def of(cutouts: list[Cutout]) -> "Poses":
        points = max(len(each.outline) for each in cutouts)
        return Poses(cutouts, np.stack([np.resize(each.outline, (points, 2)) for each in cutouts]))


class ObjectLibrary:
    """A folder of RGBA pictures <group>/<object>/<pose>.png. The objects of a group look alike."""

    def __init__(self, folder: str) -> None:
        root = Path(folder).expanduser().absolute()
        files = sorted(root.glob("[!.]*/[!.]*/[!.]*.[pP][nN][gG]"), key=lambda file: natural_order(str(file)))
        if not files:
            raise InputError(f"{root}: DATA.COLLAGE.OBJECT_DIR must hold pictures as <group>/<object>/<pose>.png.")
        self.groups: dict[str, dict[str, list[str]]] = {}  # each object's files
        for file in files:
            self.groups.setdefault(file.parts[-3], {}).setdefault(file.parts[-2], []).append(str(file))
        self.owners = [file.parts[-3:-1] for file in files]  # the group and the object of each picture

    def draw(self, rng: np.random.Generator) -> tuple[Poses, list[Poses]]:
        """Draw an object, the likelier the more poses it has, and up to MAX_LOOK_ALIKES others of its group."""
        group, name = self.owners[rng.integers(len(self.owners))]
        others = [files for other, files in self.groups[group].items() if other != name]
        chosen = rng.permutation(len(others))[: rng.integers(1, MAX_LOOK_ALIKES + 1)]
        return _load_poses(*self.groups[group][name]), [_load_poses(*others[index]) for index in chosen]


@lru_cache(CACHED_OBJECTS)
def _load_poses(*files: str) -> Poses:
    return Poses.of([_load_pose(file) for file in files])


def _load_pose(file: str) -> Cutout:
    try:
        with PIL.Image.open(file) as opened:
            rgba = np.asarray(opened.convert("RGBA"))
    except (OSError, ValueError) as error:
        raise FrameError(f"{file}: is not a readable picture: {error}") from error
    x, y, w, h = cv2.boundingRect((rgba[..., 3] > 0).astype(np.uint8))  # without its transparent margins
    if w * h >= MIN_POSE_AREA:
        rgba = np.pad(shrunk(rgba[y : y + h, x : x + w], MAX_POSE_SIDE), ((1, 1), (1, 1), (0, 0)))
        if (mask := rgba[..., 3] > 127).any() and (part := largest_part(mask)).sum() >= MIN_POSE_AREA:
            return cut_out(rgba[..., :3], part)
    raise FrameError(f"{file}: has no opaque object of {MIN_POSE_AREA} pixels or more.")
