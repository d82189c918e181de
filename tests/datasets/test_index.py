"""The training index and the unpacked videos: made once, shared, and never out of date."""

import multiprocessing
import os
import pickle
import shutil
import time

import numpy as np
import pytest

from lib.config.paths import cache_dir
from lib.config.schema import DataConfig
from lib.datasets import frames, index
from lib.datasets.registry import open_test_dataset, open_train_datasets
from lib.datasets.stores import FolderStore
from lib.utils.errors import InputError
from tests import miniatures as mini
from tests.datasets.helpers import assert_shows_its_clip


def opened(source):
    return open_train_datasets([source])[0]


def forbid(*args):
    raise AssertionError("the cache should have made this needless")


def test_a_second_start_reads_no_annotation(data, settled, monkeypatch):
    mini.make_lasot(data / "lasot")
    first = opened("LASOT")
    for method in ("read", "digest"):
        monkeypatch.setattr(FolderStore, method, forbid)
    monkeypatch.setattr(index, "_fill", forbid)
    assert opened("LASOT").fingerprint == first.fingerprint


def test_the_fingerprint_is_that_of_released_checkpoints_and_survives_a_touch(data, settled):
    root = data / "clips"
    mini.write_images(root / "a", mini.clip("a", 2)[0])
    mini.write(root / "a" / "groundtruth.txt", "1,2,3,4\n" * 2)
    for _ in range(2):
        assert opened(root).fingerprint == "d2b0366bb51a1ac6"
        for path in root.rglob("*"):
            os.utime(path, (1, 1))


@pytest.mark.parametrize("old_files", [False, True])
def test_an_edit_is_noticed_even_at_the_same_size_and_time(tmp_path, request, old_files):
    file = mini.make_folder(tmp_path / "clips", frames=2) / "second" / "groundtruth.txt"
    mini.write(file, "1,2,3,4\n" * 2)
    before, status = opened(file.parents[1]), file.stat()
    if old_files:
        request.getfixturevalue("settled")
        opened(file.parents[1])
        time.sleep(0.02)  # one tick of the file system's clock
    mini.write(file, "9,2,3,4\n" * 2)
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    after = opened(file.parents[1])
    assert after[1].boxes[0, 0] == 9 and after.fingerprint != before.fingerprint
    assert pickle.loads(pickle.dumps(before))[1].boxes[0, 0] == 1  # a run under way keeps its data


def test_a_download_that_grows_or_shrinks_is_noticed(data):
    root = mini.make_trackingnet(data / "trackingnet", frames=3)
    (root / "TRAIN_0" / "frames").rename(root / "TRAIN_0" / "zips")
    assert len(opened("TRACKINGNET")) == 1
    (root / "TRAIN_0" / "zips").rename(root / "TRAIN_0" / "frames")
    mini.make_trackingnet(root, 3, {"TRAIN_5": ["new_0"]})
    assert len(opened("TRACKINGNET")) == 3
    (root / "TRAIN_5" / "frames" / "new_0" / "1.jpg").unlink()
    with pytest.raises(InputError, match=r"(?s)1 of the 3 sequences.*new_0: there is a gap"):
        opened("TRACKINGNET")


def test_sequences_without_a_visible_target_are_not_offered(tmp_path):
    root = mini.make_folder(tmp_path / "clips", frames=2)
    mini.write(root / "first" / "groundtruth.txt", "NaN\n0,0,0,0\n")
    assert opened(root).usable.tolist() == [1]
    with pytest.raises(InputError, match="no usable training sequence"):
        opened(root / "first")


def test_videos_are_unpacked_once_per_content(tmp_path, monkeypatch):
    root = mini.make_folder(tmp_path / "clips", video=True)
    opened(root)
    with monkeypatch.context() as patch:
        patch.setattr(frames, "read_video", forbid)
        assert_shows_its_clip(opened(shutil.copytree(root, tmp_path / "copy"))[0])
    for file in ("video.mp4", "groundtruth.txt"):
        shutil.copy(root / "second" / file, root / "first" / file)
    assert_shows_its_clip(opened(root)[0], "second")


@pytest.mark.parametrize("size", [0, 100])
def test_a_damaged_cache_is_made_again(tmp_path, size):
    root = mini.make_folder(tmp_path / "clips", video=True)
    opened(root)
    frames._unpack.cache_clear()
    for file in cache_dir().rglob("*.*"):
        os.truncate(file, size)
    assert_shows_its_clip(opened(root)[1])


def test_the_raw_cache_gives_the_videos_own_pixels_and_is_made_again_when_cut(tmp_path):
    root = mini.make_folder(tmp_path / "clips", video=True)
    decoded = list(open_test_dataset(root)[1].frames)
    for _ in range(2):
        (dataset,) = open_train_datasets([root], DataConfig(VIDEO_CACHE="raw"))
        assert np.array_equal(list(dataset[1].frames), decoded)
        assert np.array_equal(dataset[1].frames[-1], decoded[-1])
        frames._unpack_raw.cache_clear()
        for file in cache_dir().rglob("*.raw"):
            os.truncate(file, 100)
    assert not list(cache_dir().rglob("*.frames"))


def test_a_pickle_does_not_grow_with_the_dataset(data):
    sizes = []
    for count in (1, 40):
        mini.make_coco(data / "coco", count)
        sizes.append(len(pickle.dumps(opened("COCO17"))))
    assert sizes[0] == sizes[1] < 2000


def read_all(root):
    for sequence in opened(root):
        assert_shows_its_clip(sequence)


def test_processes_that_start_together_share_one_cache(tmp_path):
    root = mini.make_folder(tmp_path / "clips", video=True)
    processes = [multiprocessing.get_context("spawn").Process(target=read_all, args=(root,)) for _ in range(2)]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    assert [process.exitcode for process in processes] == [0, 0]
    assert [len(list(cache_dir().rglob(pattern))) for pattern in ("*.index", "*.frames", ".partial*")] == [1, 2, 0]


@pytest.mark.parametrize("fraction", [0.01, 0.3, 0.6])
def test_a_cache_with_overwritten_bytes_is_made_again(tmp_path, settled, fraction):
    root = mini.make_folder(tmp_path / "clips", video=True)
    opened(root)
    frames._unpack.cache_clear()
    for file in cache_dir().rglob("*.*"):
        with file.open("r+b") as damaged:
            damaged.seek(int(file.stat().st_size * fraction))
            damaged.write(b"\x55" * 40)
    read_all(root)
