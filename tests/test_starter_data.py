"""The tools that label and lay out the starter's training data."""

from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from lib.config.schema import CollageConfig
from lib.datasets.collage import CollageDataset
from lib.datasets.registry import open_train_datasets
from tests.miniatures import make_folder
from tools import make_starter_data

BOX = 20, 30, 40, 20


def box_mask(box, shape=(96, 128)):
    x, y, w, h = box
    mask = np.zeros(shape, bool)
    mask[y : y + h, x : x + w] = True
    return mask


class Scripted:
    """A tracker that reports the given boxes in turn, and None as lost."""

    def __init__(self, boxes):
        self.boxes = iter(boxes)

    def init(self, frame, box):
        pass

    def update(self, frame):
        box = next(self.boxes)
        return SimpleNamespace(box=box, lost=box is None, mask=box_mask(box or (0, 0, 0, 0)))


@pytest.fixture
def label_objects():
    pytest.importorskip("transformers")
    return pytest.importorskip("tools.label_objects")


@pytest.mark.parametrize(
    ("boxes", "kept"),
    [
        ([BOX] * 9, 9),
        ([BOX] * 7 + [None], 7),
        ([BOX] * 7 + [(20, 30, 40, 40)], 7),
        ([BOX] * 3 + [None], 0),
        ([(70, 60, 40, 20)] * 9, 0),
    ],
    ids=["whole", "lost", "leaks", "too short", "another object"],
)
def test_a_model_labelled_track_ends_where_it_is_in_doubt(label_objects, boxes, kept):
    track = label_objects.follow(Scripted(boxes), [None] * 20, 0, BOX)
    assert list(track) == list(range(2, 2 + 2 * kept, 2))


def test_the_layout_gives_datasets_and_objects_to_train_on(tmp_path, label_objects):
    for split in ("train", "val"):
        make_folder(tmp_path / "real" / split, video=True)
    large = box_mask(np.multiply(BOX, 10), (960, 1280))  # it is shrunk for the cut-out
    for folder, picture in (("images", large * 200), ("masks", large)):
        (tmp_path / "stills" / folder).mkdir(parents=True)
        Image.fromarray(picture.astype(np.uint8)).save(tmp_path / "stills" / folder / "photo.png")
    Image.new("RGB", (64, 48)).save(tmp_path / "stills" / "images" / "background.png")
    (tmp_path / "labels" / "first").mkdir(parents=True)
    track = dict.fromkeys((1, 3, 5, 7), label_objects.Label(BOX, box_mask(BOX)))
    label_objects.save_track(track, 8, tmp_path / "labels" / "first" / "00")

    make_starter_data.lay_out(*(tmp_path / name for name in ("real", "stills", "labels")), out := tmp_path / "out")
    (labelled,), (still,) = open_train_datasets([out / "model_labelled", out / "stills"])
    assert np.flatnonzero(labelled.visible).tolist() == [1, 3, 5, 7] and len(labelled.frames) == 8
    assert labelled.boxes[3].tolist() == (still.boxes[0] / 10).tolist() == list(BOX)
    objects = CollageDataset(CollageConfig(PHOTO_DIR=str(out / "photos"), OBJECT_DIR=str(out / "objects"))).objects
    (group,) = objects.groups.values()
    assert {name: len(poses) for name, poses in group.items()} == {"first_00": 4, "photo_0": 1}
