"""The photographs of a collage, and the objects cut out of them."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import PIL.Image
from numpy.typing import NDArray

from ...io.images import SUFFIXES, read_image
from ...utils.crop import Image
from ...utils.errors import FrameError, InputError

MAX_SIDE = 640  # px; larger photographs are shrunk
CACHED_PHOTOS = 2500  # per loader worker
MIN_OBJECT_AREA = 600  # px
OUTLINE_POINTS = 64
ATTEMPTS = 50  # photographs tried for one object


class Cutout(NamedTuple):
    """An object. Its own coordinates have their origin at its box's centre and the root of that box's area as unit."""

    photo: Image
    rgba: NDArray[np.uint8]  # the part of the photograph around the object, with the mask as alpha
    corner: NDArray[np.floating]  # x, y of `rgba` in the photograph
    centre: NDArray[np.floating]  # x, y of the box's centre in the photograph
    unit: float  # px
    outline: NDArray[np.floating]  # (points, 2), in the object's own coordinates


class PhotoLibrary:
    """A folder with `images/`, and in `masks/` a PNG for each image that has objects: 0 is background, 1 to n objects.

    An image without a mask serves only as a background.
    """

    def __init__(self, folder: str | None) -> None:
        if not folder:
            raise InputError("The COLLAGE dataset needs DATA.COLLAGE.PHOTO_DIR: a folder with images/ and masks/.")
        self.root = Path(folder).expanduser().absolute()
        self.images = sorted(path for path in self.root.glob("images/[!.]*") if path.suffix.lower() in SUFFIXES)
        masks = {path.stem: path for path in self.root.glob("masks/*") if path.suffix.lower() == ".png"}
        self.masked = [(path, masks[path.stem]) for path in self.images if path.stem in masks]
        if not self.masked:
            raise InputError(f"{self.root}: no picture in images/ has a PNG mask of the same name in masks/.")

    def background(self, rng: np.random.Generator) -> Image:
        """Draw a photograph."""
        return _load_photo(self.images[rng.integers(len(self.images))])

    def cutout(self, rng: np.random.Generator) -> Cutout:
        """Draw a photograph with a mask, and one of its objects."""
        for _ in range(ATTEMPTS):
            if objects := load_cutouts(*self.masked[rng.integers(len(self.masked))]):
                return objects[rng.integers(len(objects))]
        raise InputError(f"{self.root}: {ATTEMPTS} masks in a row had no object of {MIN_OBJECT_AREA} pixels or more.")


@lru_cache(CACHED_PHOTOS)
def _load_photo(path: Path) -> Image:
    return shrunk(read_image(path), MAX_SIDE)


def shrunk(picture: NDArray[np.uint8], max_side: int) -> NDArray[np.uint8]:
    """Return the picture, scaled down if its longer side exceeds `max_side`."""
    scale = max_side / max(picture.shape[:2])
    if scale >= 1:
        return picture
    return np.asarray(cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))


@lru_cache(CACHED_PHOTOS)
def load_cutouts(image: Path, mask: Path) -> list[Cutout]:
    """Cut out the largest connected part of each object, since one id may cover several things."""
    photo = _load_photo(image)
    try:
        with PIL.Image.open(mask) as opened:  # Pillow keeps a palette's indices, which are the ids
            ids = np.asarray(opened.resize(photo.shape[1::-1], PIL.Image.Resampling.NEAREST).getchannel(0))
    except (OSError, ValueError) as error:
        raise FrameError(f"{mask}: is not a readable 8-bit mask: {error}") from error
    cutouts = []
    for value in np.unique(ids[ids > 0]):
        if (part := largest_part(ids == value)).sum() >= MIN_OBJECT_AREA:
            cutouts.append(cut_out(photo, part))
    return cutouts


def largest_part(mask: NDArray[np.bool_]) -> NDArray[np.uint8]:
    """Return the largest connected part of a mask that is not empty, as 0 and 1."""
    _, parts, stats, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    return np.asarray(parts == 1 + stats[1:, cv2.CC_STAT_AREA].argmax(), np.uint8)


def cut_out(photo: Image, mask: NDArray[np.uint8]) -> Cutout:
    """Cut out the object whose pixels are 1 in `mask`, which has one connected part."""
    x, y, w, h = cv2.boundingRect(mask)
    centre, unit = np.array([x + w / 2, y + h / 2]), float(np.sqrt(w * h))
    contour = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0][0][:, 0]
    hull = cv2.convexHull(contour)[:, 0]  # the points that can decide a box
    outline = np.concatenate([contour[:: max(len(contour) // OUTLINE_POINTS, 1)], hull])
    rgba = np.dstack([photo, cv2.blur(mask * np.uint8(255), (3, 3))])[y : y + h, x : x + w].copy()
    return Cutout(photo, rgba, np.array([x, y], float), centre, unit, (outline + 0.5 - centre) / unit)
