"""What a first run on a real server meets: imperfect datasets, no network, full disks and a slow loader."""

import errno
import re
import time
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import torch
from PIL import Image

from lib.config.loader import load_config
from lib.datasets.registry import open_train_datasets
from lib.io.checkpoints import read_checkpoint
from lib.io.images import check_decoder
from lib.train.data.frames.paper import choose_frames
from lib.train.data.sampler import Sampler
from lib.utils.errors import InputError
from tests.miniatures import clip, make_coco, make_folder, make_vasttrack, write_boxes
from tests.train.runs import assert_identical, folder, learned, log, train

NO_VALIDATION = "DATA.VAL.DATASETS_NAME=[]"


@pytest.fixture
def on_clips(tmp_path):
    return NO_VALIDATION, f"DATA.TRAIN.DATASETS_NAME=[{make_folder(tmp_path / 'clips')}]"


def test_a_dry_run_reports_and_leaves_no_run_behind(tmp_path, on_clips, capsys):
    assert train(tmp_path / "out", *on_clips, "DATA.TRAIN.SAMPLE_PER_EPOCH=1000000", flags=["--dry_run", "3"]) == 0
    report = capsys.readouterr().out
    assert "Dry run of 3 steps of 4 samples" in report
    assert re.search(r"Waiting for data: \d+% .*Peak memory: [\d.]+ GiB", report, re.DOTALL)
    rate, hours = (float(re.search(rf"{label}: (\S+)", report)[1].replace(",", "")) for label in ("Speed", "Projected"))
    assert hours == pytest.approx(1e6 / rate / 3600, rel=0.02)
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["cache"]


def test_the_log_shows_the_wait_for_data_and_names_a_slow_loader(tmp_path, on_clips, monkeypatch):
    """The clock moves only while a sample is loaded, by an hour each time."""
    now, get_sample = [0.0], Sampler.__getitem__

    def slow_sample(sampler, key):
        now[0] += 3600
        return get_sample(sampler, key)

    monkeypatch.setattr(Sampler, "__getitem__", slow_sample)
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    assert train(tmp_path, *on_clips, "TRAIN.CHECKPOINT_MINUTES=1e6") == 0
    assert re.findall(r"Data_wait 1  Hours_left (\d+)", log(tmp_path)) == ["12", "8", "4", "0"]
    assert log(tmp_path).count("The loader is the limit: 100%") == 1


def test_one_bad_sequence_in_a_hundred_of_an_official_set_is_skipped_by_name(tmp_path, capsys):
    root = make_vasttrack(tmp_path / "data" / "vasttrack", [f"Cat-{number}" for number in range(100)], frames=3)
    settings = NO_VALIDATION, "DATA.TRAIN={DATASETS_NAME: [VASTTRACK], SAMPLE_PER_EPOCH: 4}"

    def add_spare_image(name):
        (root / "Cat" / name / "imgs" / "00004.jpg").hardlink_to(root / "Cat" / name / "imgs" / "00003.jpg")

    add_spare_image("Cat-7")
    for epochs in (1, 2):  # the second start reads the cached index
        assert train(tmp_path, *settings, f"TRAIN.EPOCH={epochs}") == 0
        assert log(tmp_path).count("Skipping 1 of the 100 sequences of VASTTRACK") == epochs
    assert "Cat-7" in log(tmp_path)
    add_spare_image("Cat-8")
    assert train(tmp_path / "other", *settings) == 2
    assert "2 of the 100 sequences of VASTTRACK cannot be used" in capsys.readouterr().err


def test_a_png_named_jpg_does_not_end_a_jpeg4py_run(tmp_path):
    try:
        check_decoder("jpeg4py")
    except InputError as error:
        pytest.skip(str(error))
    (image,) = make_coco(tmp_path / "data" / "coco", count=1).rglob("*.jpg")
    Image.open(image).copy().save(image, "PNG")
    assert train(tmp_path, NO_VALIDATION, "DATA.TRAIN.DATASETS_NAME=[COCO17]", "DATA.DECODER=jpeg4py") == 0
    assert "Skipped" not in log(tmp_path)


def test_an_offline_node_fails_before_indexing(tmp_path, on_clips, capsys):
    backbone = "MODEL={PRETRAIN_FILE: auto, BACKBONE: {TYPE: fast_itpn_tiny}}"
    with mock.patch("lib.models.backbones.fast_itpn.hf_hub_download", side_effect=ConnectionError):
        assert train(tmp_path / "out", *on_clips, backbone) == 2
    assert "could not be downloaded" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_under_the_logs_is_one_line_each(tmp_path, on_clips, monkeypatch, capfd):
    real_open = Path.open

    def open_on_full_disk(path, *arguments, **options):
        is_log = path.suffix == ".log" or "tfevents" in path.name
        return real_open(Path("/dev/full") if is_log else path, *arguments, **options)

    monkeypatch.setattr(Path, "open", open_on_full_disk)
    assert train(tmp_path, *on_clips) == 0
    error = capfd.readouterr().err
    assert error.count("No space left on device") == 2
    assert "Traceback" not in error


def test_without_room_for_the_workers_queues_the_message_names_shared_memory(tmp_path, on_clips, capsys):
    with mock.patch("_multiprocessing.SemLock", side_effect=OSError(errno.ENOSPC, "No space left on device")):
        assert train(tmp_path, *on_clips, "TRAIN.NUM_WORKER=1") == 1
    assert "--shm-size" in capsys.readouterr().err


def test_batches_through_pipes_train_the_same_weights(tmp_path, on_clips):
    assert train(tmp_path / "plain", *on_clips) == 0
    with mock.patch.object(torch.Tensor, "share_memory_", side_effect=RuntimeError("No space left on device")):
        assert train(tmp_path / "piped", *on_clips, "TRAIN.NUM_WORKER=1") == 0
    assert log(tmp_path / "piped").count("Shared memory is full") == 1
    assert_identical(learned(tmp_path / "piped", 1), learned(tmp_path / "plain", 1))


def test_the_papers_configs_skip_short_videos_but_not_stills(tmp_path, monkeypatch):
    for name, frames in (("long", 20), ("short", 19), ("still", 1)):
        make_folder(tmp_path / "clips", [name], frames)
    drawn, choose = set(), Sampler.choose

    def watched(sampler, rng):
        chosen = choose(sampler, rng)
        drawn.add(chosen[0].name)
        return chosen

    monkeypatch.setattr(Sampler, "choose", watched)
    assert train(tmp_path, NO_VALIDATION, f"DATA.TRAIN.DATASETS_NAME=[{tmp_path / 'clips'}]") == 0
    assert drawn == {"long", "still"}
    assert "skipping 1 video(s) with fewer than 20 frames" in log(tmp_path)


def test_crops_that_are_all_padding_are_drawn_again(tmp_path, tiny_config, capsys):
    root = make_vasttrack(tmp_path / "data" / "vasttrack", ["Cat-1", "Cat-2"])
    on_clips = NO_VALIDATION, "DATA.TRAIN.DATASETS_NAME=[VASTTRACK]"

    def move_outside(name):
        write_boxes(root / "Cat" / name / "Groundtruth.txt", np.add(clip(name)[1], (900, 0, 0, 0)))

    move_outside("Cat-1")
    datasets = open_train_datasets(["VASTTRACK"])
    for skip in (True, False):
        cfg = load_config("patt", tiny_config, [*on_clips, f"DATA.SKIP_BLANK_CROPS={skip}"])
        sampler = Sampler(datasets, cfg, choose_frames)
        assert all(sampler[1, index].crops.search_images.any() for index in range(12)) == skip
    move_outside("Cat-2")
    assert train(tmp_path, *on_clips) == 2
    assert "Check that the boxes lie inside their frames" in capsys.readouterr().err


def test_the_small_configs_filter_no_samples():
    for name in ("quickstart", "starter", "study", "finetune"):
        data = load_config("patt", name).DATA
        assert (data.MIN_FRAMES, data.SKIP_BLANK_CROPS) == (1, False)


def test_a_checkpoint_that_does_not_store_the_sample_filters_resumes(tmp_path, on_clips):
    assert train(tmp_path, *on_clips) == 0
    assert train(tmp_path, *on_clips, "TRAIN.EPOCH=2", "DATA.MIN_FRAMES=5") == 2
    path = folder(tmp_path) / "PATT_ep0001.pth.tar"
    state = read_checkpoint(path)
    for section, key in (("DATA", "MIN_FRAMES"), ("DATA", "SKIP_BLANK_CROPS"), ("TRAIN", "TF32")):
        del state["config"][section][key]
    torch.save(state, path)
    assert train(tmp_path, *on_clips, "TRAIN.EPOCH=2") == 0
    assert "Resuming from" in log(tmp_path)
