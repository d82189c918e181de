"""Cut objects out of photographs and of model-labelled footage, and group those that look alike, for collages."""

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from lib.datasets.collage.objects import MAX_POSE_SIDE
from lib.datasets.collage.photos import largest_part, shrunk

Picture = NDArray[np.uint8]  # RGBA
POSES, MIN_POSES = 8, 4  # of one track
MIN_AREA = 350  # px of a pose's mask
MIN_CONNECTED = 0.9  # of a mask, in its largest part; with less, something probably covers the object
THUMBNAIL = 6  # px
GROUP_SIZE = 12  # on average


def save_poses(pictures: list[Picture], folder: Path) -> None:
    folder.mkdir(parents=True)
    for number, picture in enumerate(pictures):
        Image.fromarray(shrunk(picture, MAX_POSE_SIDE)).save(folder / f"{number}.png", compress_level=0)


def poses_of_track(frames: list[Picture], track: Path) -> list[Picture]:
    """Return a few pictures of a track's object, from the frames in which all of it is in view."""
    pictures = []
    for file in sorted(track.glob("*.png")):
        mask = np.asarray(Image.open(file))
        part = largest_part(mask)
        x, y, w, h = cv2.boundingRect(part)
        inside = min(x, y, mask.shape[1] - x - w, mask.shape[0] - y - h) > 1
        if inside and np.count_nonzero(part) >= max(MIN_AREA, MIN_CONNECTED * np.count_nonzero(mask)):
            box = np.s_[y : y + h, x : x + w]
            pictures.append(np.dstack([frames[int(file.stem)][box], 255 * part[box]]))
    if len(pictures) < MIN_POSES:
        return []
    return [pictures[index] for index in np.unique(np.linspace(0, len(pictures) - 1, POSES).astype(int))]


def appearance(folder: Path) -> NDArray[np.floating]:
    """Describe an object's first pose by a colour thumbnail, its silhouette and its aspect ratio."""
    rgba = np.asarray(Image.open(folder / "0.png"), np.float32) / 255
    alpha = rgba[..., 3:]
    layers = np.dstack([(rgba[..., :3] - 0.4) * alpha, 0.6 * alpha])
    thumbnail = cv2.resize(layers, (THUMBNAIL, THUMBNAIL), interpolation=cv2.INTER_AREA)
    return np.append(thumbnail, 2 * np.log(rgba.shape[0] / rgba.shape[1]))


def group_look_alikes(root: Path) -> None:
    """Move the object folders in `root` into numbered groups, by k-means on their appearance."""
    folders = sorted(root.iterdir())
    features = np.array([appearance(folder) for folder in folders], np.float32)
    cv2.setRNGSeed(0)
    stop = cv2.TERM_CRITERIA_MAX_ITER, 15, 0
    groups = cv2.kmeans(features, max(len(folders) // GROUP_SIZE, 1), None, stop, 1, cv2.KMEANS_PP_CENTERS)[1]
    for folder, group in zip(folders, groups.ravel(), strict=True):
        (root / str(group)).mkdir(exist_ok=True)
        folder.rename(root / str(group) / folder.name)
