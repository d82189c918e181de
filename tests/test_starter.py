"""The shipped tracker, as a user meets it."""

import numpy as np

import lib
from lib.cli import main
from lib.config.loader import load_config
from lib.config.paths import starter_weights
from lib.datasets.synthetic import SyntheticDataset
from lib.models.weights import read_weights
from lib.test.tracker.core.int8_graphs import graph_name
from lib.test.tracker.core.onnx_backend import OnnxBackend
from lib.test.tracker.engine import Engine
from tests.miniatures import make_otb


def test_the_weights_are_small_and_come_from_the_shipped_config():
    stored, named = read_weights(starter_weights()), load_config("patt", "starter")
    assert starter_weights().stat().st_size <= 25e6
    assert stored.script == "patt"
    assert stored.config == named


def test_the_shipped_graph_was_traced_from_this_code():
    shipped = [path.name for path in starter_weights().parent.glob("int8-*.npz")]
    assert shipped == [graph_name("patt", load_config("patt", "starter"))], "Run python tools/ship_starter.py"


def test_it_follows_a_moving_target():
    sequence = SyntheticDataset("val", frames=40)[0]
    tracker = lib.load("starter", "cpu")
    first, *later = sequence.frames
    tracker.init(first, sequence.boxes[0])
    boxes, truth = np.array([tracker.update(frame).box for frame in later]), sequence.boxes[1:]

    def centre_error(box):
        return np.hypot(*(box[..., :2] + box[..., 2:] / 2 - truth[:, :2] - truth[:, 2:] / 2).T).mean()

    assert centre_error(boxes) < centre_error(sequence.boxes[0]) / 3


def test_fine_tuning_starts_from_it_and_gives_a_tracker(tmp_path):
    clips = tmp_path / "clips"
    assert main(["generate", clips, "--clips", "2", "--frames", "8"]) == 0
    small = [f"DATA.TRAIN.DATASETS_NAME=[{clips}]", "DATA.TRAIN.SAMPLE_PER_EPOCH=4", "TRAIN.EPOCH=1"]
    small += ["DATA.VAL.DATASETS_NAME=[]"]
    assert main(["train", "--script", "patt", "--config", "finetune", "--init", "starter", "--set", *small]) == 0
    before, after = (read_weights(path).state_dict for path in (starter_weights(), lib.load("finetune").weights))
    change = (after["backbone.search_positions"] - before["backbone.search_positions"]).abs().max()
    assert 0 < change < 1e-3


def test_testing_it_on_a_benchmark_that_it_has_seen_is_called_out(tmp_path, capsys):
    make_otb(tmp_path / "data" / "otb")
    assert main(["test", "patt", "starter", "--dataset", "otb", "--data_dir", tmp_path / "data"]) == 0
    assert "was trained on some sequences of otb" in capsys.readouterr().err


def test_profiling_it_times_one_pass_a_frame(monkeypatch, capsys):
    passes, locate = [], OnnxBackend.locate
    monkeypatch.setattr(OnnxBackend, "locate", lambda *inputs: passes.append(1) or locate(*inputs))
    steps, step = [], Engine.step
    monkeypatch.setattr(Engine, "step", lambda *inputs: steps.append(1) or step(*inputs))
    assert main(["profile", "--script", "patt", "--config", "starter", "--frames", "3"]) == 0
    assert len(passes) == len(steps) >= 3
    assert "one target, int8, cpu" in capsys.readouterr().out
