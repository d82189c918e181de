"""What a collage clip holds, and how each thing in it changes from frame to frame."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .objects import ObjectLibrary, Poses
from .photos import Cutout, PhotoLibrary

Floats = NDArray[np.floating]

FRAMES, WIDTH, HEIGHT = 12, 640, 480
TARGET_SIZES = 14, 180  # px: the root of the box's area
IN_OWN_PHOTO = 0.25  # probability that the target stays in its photograph, with its true edges and surroundings
PART_ONLY = 0.08  # probability that the box is on the upper part of the object, as one on a face is
DISTRACTORS = 0.5  # probability that copies of the target, in other colours and poses, move beside it
LISTED_OBJECT = 0.6  # probability that the target comes from the object folder, where there is one
HIDDEN = 0.1  # probability that a frame lacks the target


def _walk(rng: np.random.Generator, spread: float, *shape: int) -> Floats:
    """Draw a random walk (FRAMES, *shape) from 0, whose steps add up to a standard deviation of about `spread`."""
    return np.cumsum(rng.normal(0, spread / np.sqrt(FRAMES), (FRAMES, *shape)), axis=0)


@dataclass
class Layer:
    """One object in every frame. It is bent by two sine waves, which can be undone exactly, then placed."""

    poses: list[Cutout]  # one for each frame
    outlines: Floats  # (FRAMES or 1, points, 2), of the poses
    centres: Floats  # (FRAMES, 2), px
    matrices: Floats  # (FRAMES, 2, 2): from the bent object's coordinates to px
    waves: Floats  # (FRAMES, x and y, amplitude, frequency and phase)
    colours: Floats  # (FRAMES, 3, 4): an affine map of RGB
    in_own_photo: bool = False

    @cached_property
    def extents(self) -> Floats:
        """The boxes (FRAMES, 4) around the whole object."""
        return self.boxes(self.outlines)

    def boxes(self, outlines: Floats) -> Floats:
        """Return the boxes (FRAMES, 4) around points (FRAMES or 1, n, 2) of the object, as x, y, w, h in px."""
        (x, y), (along_x, along_y) = outlines.transpose(2, 0, 1), self.waves.transpose(1, 2, 0)[..., None]
        x = x + along_x[0] * np.sin(along_x[1] * y + along_x[2])
        y = y + along_y[0] * np.sin(along_y[1] * x + along_y[2])
        points = self.matrices @ np.stack([x, y], axis=1)
        low, high = points.min(axis=2), points.max(axis=2)
        return np.concatenate([self.centres + low, high - low], axis=1)

    def to_photo(self, frame: int, points: Floats) -> Floats:
        """Map points (..., 2) of a frame to the pixels of the object's photograph."""
        (a, b), (c, d) = self.matrices[frame].tolist()
        bent = (points - self.centres[frame]) @ (np.array([[d, -c], [-b, a]]) / (a * d - b * c))
        along_x, along_y = self.waves[frame].tolist()
        bent[..., 1] -= along_y[0] * np.sin(along_y[1] * bent[..., 0] + along_y[2])
        bent[..., 0] -= along_x[0] * np.sin(along_x[1] * bent[..., 1] + along_x[2])
        return bent * self.poses[frame].unit + self.poses[frame].centre


def _moving_layer(poses: Poses, centres: Floats, size: float, tint: Floats, rng: np.random.Generator) -> Layer:
    """Give an object a pose, a bend and a light for each frame. Some objects change little, and others a lot."""
    turning, bending, lighting = rng.uniform(0, 1, 3)
    angle = rng.normal(0, 0.15) + _walk(rng, 1.2 if rng.random() < 0.1 else 0.35 * turning)
    stretch = np.exp(rng.normal(0, 0.12, 2) + _walk(rng, 0.35 * bending, 2) + _walk(rng, 0.3, 1))
    stretch[:, 0] *= rng.choice([-1, 1]) * np.cumprod(np.where(rng.random(FRAMES) < 0.04, -1, 1))  # it turns around
    cos, sin = np.cos(angle), np.sin(angle)
    matrices = size * np.stack([cos, -sin, sin, cos], axis=1).reshape(FRAMES, 2, 2) * stretch[:, None]
    frequencies = np.broadcast_to(rng.uniform(2, 7, 2), (FRAMES, 2))
    amplitudes = rng.normal(0, 0.3 * bending, (FRAMES, 2)) / frequencies
    waves = np.stack([amplitudes, frequencies, rng.uniform(0, 2 * np.pi, (FRAMES, 2))], axis=2)
    gains = np.exp(_walk(rng, 0.4 * lighting, 1) + _walk(rng, 0.08 * lighting, 3))
    haze = np.broadcast_to(_walk(rng, 20 * lighting, 1), (FRAMES, 3))
    if len(poses.cutouts) == 1:
        cutouts, outlines = poses.cutouts * FRAMES, poses.outlines
    else:  # in the footage's order or against it, from any pose on, and turning back at the ends
        count = len(poses.cutouts)
        order = np.abs((rng.integers(2 * count) + np.arange(FRAMES)) % (2 * count - 2) - count + 1)
        cutouts, outlines = [poses.cutouts[index] for index in order], poses.outlines[order]
    return Layer(cutouts, outlines, centres, matrices, waves, np.dstack([gains[:, :, None] * tint, haze]))


def _other_colours(rng: np.random.Generator) -> Floats:
    """Draw a colour matrix that tells a distractor from the target: swapped channels, or a clear change of light."""
    mix = rng.uniform(0.3, 1)
    swapped = mix * np.eye(3)[rng.permutation(3)] + (1 - mix) * np.eye(3)
    return swapped * np.exp(rng.normal(0, 0.15, (3, 1)) + rng.normal(0, 0.25))


class Scene:
    """A target among other objects, some of them in front of it, over a moving background."""

    def __init__(self, library: PhotoLibrary, objects: ObjectLibrary | None, rng: np.random.Generator) -> None:
        size = float(np.exp(rng.uniform(*np.log(TARGET_SIZES))))
        centres = rng.uniform(0.12, 0.88, (FRAMES, 2)) * (WIDTH, HEIGHT)
        listed = objects is not None and rng.random() < LISTED_OBJECT
        poses, look_alikes = objects.draw(rng) if objects and listed else (Poses.of([library.cutout(rng)]), [])
        self.target = _moving_layer(poses, centres, size, np.eye(3), rng)
        from_photos = 1 - LISTED_OBJECT if objects else 1  # the share of targets that have a photograph to stay in
        self.target.in_own_photo = not listed and rng.random() < IN_OWN_PHOTO / from_photos
        outlines = self.target.outlines
        if rng.random() < PART_ONLY and len(outlines) == 1:
            heights = outlines[0, :, 1]
            outlines = outlines[:, heights <= np.quantile(heights, rng.uniform(0.35, 0.6))]
        boxes = self.target.boxes(outlines)
        low, high = np.maximum(boxes[:, :2], 0), np.minimum(boxes[:, :2] + boxes[:, 2:], (WIDTH, HEIGHT))
        self.boxes = np.concatenate([low, high - low], axis=1)
        self.visible = (rng.random(FRAMES) >= HIDDEN) & (self.boxes[:, 2:] > 2).all(axis=1)
        if not self.visible.any():  # a part without width
            self.boxes, self.visible = self.target.extents, np.ones(FRAMES, bool)

        self.behind, self.in_front = self._other_objects(library, poses, look_alikes, size, rng)
        self.background = library.background(rng)
        # The point of the background that lies behind the target, and the background's pixels per pixel of the frame.
        self.background_zoom = np.exp(rng.uniform(np.log(25), np.log(140))) / size
        drift = _walk(rng, size * self.background_zoom * rng.choice([0.2, 1.5, 4.0]), 2)
        self.background_points = rng.uniform(0.15, 0.85, 2) * self.background.shape[1::-1] + drift
        self.exposures = np.exp(rng.normal(-0.1, 0.2) + _walk(rng, 0.15))
        self.contrast = 1.0 if rng.random() < 0.7 else rng.uniform(0.45, 1)
        blurred = rng.random(FRAMES) < rng.choice([0.0, 0.15, 0.5])
        self.blurs = rng.normal(0, 0.09 * size, (FRAMES, 2)) * blurred[:, None]  # px of motion during the exposure

    def _other_objects(
        self, library: PhotoLibrary, target: Poses, look_alikes: list[Poses], size: float, rng: np.random.Generator
    ) -> tuple[list[Layer], list[Layer]]:
        """Draw the objects behind the target, and those in front of it, which occlude it only in part."""
        others: list[tuple[Poses, Floats, float]] = [
            (Poses.of([library.cutout(rng)]), np.eye(3), np.exp(rng.normal(-0.05, 0.35)))
            for _ in range(rng.integers(1, 4) - len(look_alikes))
        ]
        others += [(each, np.eye(3), np.exp(rng.normal(0, 0.15))) for each in look_alikes]
        if rng.random() < DISTRACTORS:
            copies = range(rng.integers(1, 3))
            others += [(target, _other_colours(rng), np.exp(rng.normal(0, 0.15))) for _ in copies]
        half_size = self.boxes[:, 2:] / 2
        layers: tuple[list[Layer], list[Layer]] = [], []
        for poses, tint, scale in others:
            in_front = bool(self.target.in_own_photo or rng.random() < 0.35)
            direction = rng.uniform(0, 2 * np.pi) + _walk(rng, 3.0)
            distance = rng.uniform(0.9 * max(scale, 1) if in_front else 0.6, 4.0, (FRAMES, 1))
            offsets = distance * half_size * np.stack([np.cos(direction), np.sin(direction)], axis=1)
            layer = _moving_layer(poses, self.boxes[:, :2] + half_size + offsets, size * scale, tint, rng)
            layers[in_front].append(layer)
        return layers
