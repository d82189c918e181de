"""Collage clips: their boxes fit what is drawn, and bad folders are refused."""

import numpy as np
import pytest
from PIL import Image

from lib.config.loader import load_config
from lib.config.schema import CollageConfig
from lib.datasets.collage import CollageDataset
from lib.datasets.collage.objects import ObjectLibrary
from lib.datasets.registry import open_train_datasets
from lib.train.data.frames import past_frames
from lib.train.data.sampler import Sampler
from lib.utils.crop import window_around
from lib.utils.errors import FrameError, InputError


@pytest.fixture
def photos(tmp_path):
    """A black photograph with one white L-shaped object."""
    mask = np.zeros((120, 160), np.uint8)
    mask[20:100, 50:80] = mask[70:100, 50:120] = 1
    for folder in ("images", "masks"):
        (tmp_path / folder).mkdir()
    Image.fromarray(mask * 255).save(tmp_path / "images" / "shape.png")
    Image.fromarray(mask).save(tmp_path / "masks" / "shape.png")
    return tmp_path


def alone(clip):
    """The clip without other objects, blur, changes of light or a background."""
    scene = clip.frames.scene
    scene.behind, scene.in_front, scene.contrast = [], [], 1.0
    scene.background = np.zeros_like(scene.background)
    scene.blurs[:], scene.exposures[:], scene.target.colours[:] = 0, 1, np.eye(3, 4)
    return clip


@pytest.mark.parametrize("index", range(8))
def test_the_box_encloses_the_drawn_object(photos, index, monkeypatch):
    monkeypatch.setattr("lib.datasets.collage.scene.PART_ONLY", 0)
    clip = alone(CollageDataset(CollageConfig(PHOTO_DIR=str(photos)))[index])
    for frame in np.flatnonzero(clip.visible)[:3]:
        window = window_around(clip.boxes[frame], 3)
        (image,) = clip.frames.crops(frame, [(window, 160)])
        rows, columns = np.nonzero(image[..., 0] > 128)
        x, y, w, h = np.array(window.to_crop(clip.boxes[frame])) * 160
        drawn = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
        assert drawn == pytest.approx((x, y, x + w, y + h), abs=4)


def test_a_hidden_target_is_not_drawn(photos):
    clip = alone(next(clip for clip in CollageDataset(CollageConfig(PHOTO_DIR=str(photos))) if not clip.visible.all()))
    hidden = int(np.flatnonzero(~clip.visible)[0])
    assert np.isnan(clip.boxes[hidden]).all()
    assert not clip.frames[hidden].any() and clip.frames[int(np.flatnonzero(clip.visible)[0])].any()


def test_a_clip_depends_only_on_its_seed_and_number(photos):
    first, again, other = (CollageDataset(CollageConfig(PHOTO_DIR=str(photos), SEED=s))[3] for s in (0, 0, 1))
    assert np.array_equal(first.frames[5], again.frames[5])
    assert not np.array_equal(first.frames[5], other.frames[5])


def test_a_crop_from_another_scene_is_labelled_absent(photos, tiny_config):
    keys = ["DATA.TRAIN.DATASETS_NAME=[COLLAGE]", f"DATA.COLLAGE.PHOTO_DIR={photos}"]
    plain, cut = (load_config("patt", tiny_config, [*keys, f"DATA.AUGMENT.OTHER_SCENE={p}"]) for p in (0, 0.5))
    datasets = open_train_datasets(["COLLAGE"], plain.DATA)
    absent = 0
    for index in range(20):
        before, after = (Sampler(datasets, cfg, past_frames)[1, index].crops for cfg in (plain, cut))
        assert np.array_equal(before.template_images, after.template_images)
        assert np.array_equal(before.search_images, after.search_images) == after.search_anno.any()
        absent += not after.search_anno.any()
    assert 3 < absent < 17


def test_a_folder_without_masks_is_refused(photos):
    with pytest.raises(InputError, match="PHOTO_DIR"):
        CollageDataset()
    (photos / "masks" / "shape.png").unlink()
    with pytest.raises(InputError, match="mask of the same name"):
        CollageDataset(CollageConfig(PHOTO_DIR=str(photos)))


@pytest.fixture
def objects(tmp_path):
    """Two groups of two red or green objects, each in three poses: bars of different heights."""
    for group, colour in (("red", (255, 0, 0)), ("green", (0, 255, 0))):
        for name in "ab":
            (folder := tmp_path / "objects" / group / name).mkdir(parents=True)
            for pose, height in enumerate((20, 40, 80)):
                Image.new("RGBA", (40, height), colour).save(folder / f"{pose}.png")
    return tmp_path / "objects"


def test_a_listed_object_changes_its_pose_among_look_alikes_and_keeps_its_box(photos, objects, monkeypatch):
    monkeypatch.setattr("lib.datasets.collage.scene.LISTED_OBJECT", 1)
    monkeypatch.setattr("lib.datasets.collage.scene.DISTRACTORS", 0)
    clips = CollageDataset(CollageConfig(PHOTO_DIR=str(photos), OBJECT_DIR=str(objects)))
    for clip in map(clips.__getitem__, range(4)):
        scene = clip.frames.scene
        heights = [len(pose.rgba) for pose in scene.target.poses]
        assert set(np.abs(np.diff(np.log2(heights)))) == {1}  # always to a neighbouring pose
        colours = [tuple(layer.poses[0].rgba[10, 10, :3]) for layer in (*scene.behind, *scene.in_front)]
        assert [colour for colour in colours if 0 in colour and any(colour)] == [
            tuple(scene.target.poses[0].rgba[10, 10, :3])
        ]
        for frame in np.flatnonzero(alone(clip).visible)[:3]:
            window = window_around(clip.boxes[frame], 3)
            rows, columns = np.nonzero(clip.frames.crops(frame, [(window, 160)])[0].max(axis=2) > 128)
            x, y, w, h = np.array(window.to_crop(clip.boxes[frame])) * 160
            drawn = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
            assert drawn == pytest.approx((x, y, x + w, y + h), abs=4)


def test_a_large_pose_is_shrunk_and_a_speck_is_named(photos, tmp_path):
    for name, side in (("large", 1000), ("speck", 1)):
        (folder := tmp_path / name / "group" / "object").mkdir(parents=True)
        picture = Image.new("RGBA", (1200, 1200))
        picture.paste("red", (50, 50, 50 + side, 50 + side))
        picture.save(folder / "0.png")
    rng = np.random.default_rng(0)
    assert ObjectLibrary(tmp_path / "large").draw(rng)[0].cutouts[0].rgba.shape == (200, 200, 4)
    with pytest.raises(FrameError, match=r"0\.png: has no opaque object"):
        ObjectLibrary(tmp_path / "speck").draw(rng)


def test_an_object_folder_in_another_layout_is_refused(photos, objects):
    with pytest.raises(InputError, match="<group>/<object>/<pose>"):
        CollageDataset(CollageConfig(PHOTO_DIR=str(photos), OBJECT_DIR=str(objects / "red")))
