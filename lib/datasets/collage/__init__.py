"""Collage clips: real objects, cut out of photographs by their masks, move and deform over other photographs.

A frame is a pure function of (seed, clip, frame index, photographs). The clips are for training: consecutive frames
are as far apart as a sample's frames usually are.
"""

from collections.abc import Iterable

import numpy as np

from ...config.schema import CollageConfig
from ...utils.crop import Image, Window
from ..sequence import Dataset, Frames, Sequence
from .objects import ObjectLibrary
from .photos import PhotoLibrary
from .render import render_crop
from .scene import FRAMES, HEIGHT, WIDTH, Scene

CLIPS = 1_000_000


class CollageFrames(Frames):
    generated = True

    def __init__(self, scene: Scene) -> None:
        self.scene = scene

    def __len__(self) -> int:
        return FRAMES

    def __getitem__(self, index: int) -> Image:
        return self.crops(index, [(Window(0, 0, WIDTH), WIDTH)])[0][:HEIGHT]

    def crops(self, index: int, requests: Iterable[tuple[Window, int]]) -> list[Image]:
        return [render_crop(self.scene, range(FRAMES)[index], window, size) for window, size in requests]


class CollageDataset(Dataset):
    name = "COLLAGE"

    def __init__(self, settings: CollageConfig | None = None) -> None:
        settings = settings or CollageConfig()
        self.seed = settings.SEED
        self.library = PhotoLibrary(settings.PHOTO_DIR)
        self.objects = ObjectLibrary(settings.OBJECT_DIR) if settings.OBJECT_DIR else None

    def __len__(self) -> int:
        return CLIPS

    def __getitem__(self, index: int) -> Sequence:
        clip = range(CLIPS)[index]
        scene = Scene(self.library, self.objects, np.random.default_rng([self.seed, clip]))
        boxes = np.where(scene.visible[:, None], scene.boxes, np.nan)
        return Sequence(f"collage-{clip:06d}", self.name, boxes, scene.visible, CollageFrames(scene))
