import json
import shutil

import pytest

from benchmarks import stale_templates
from lib.cli import main
from lib.config.paths import checkpoint_dir, results_dir, save_dir
from lib.study import report, running
from lib.study.curves import STUDENT_IOU, TEACHER_IOU, read_curves
from lib.study.plan import make_plan
from lib.test.analysis.paper import TABLE_4
from lib.train.trainers.learner import Learner
from tests.tracking.helpers import write_dataset, write_weights


@pytest.fixture
def clips(tmp_path):
    return write_dataset(tmp_path / "synthetic", {"a": 4, "b": 3})


@pytest.fixture
def study(tiny_config, clips):
    """Runs a study of two steps a run. Later flags replace earlier ones."""
    small = [f"DATA.TRAIN.DATASETS_NAME=[{clips}]", "DATA.VAL.DATASETS_NAME=[]", "DATA.TRAIN.SAMPLE_PER_EPOCH=8"]

    def run(*words, datasets=(clips,)):
        fixed = ["--config", tiny_config, "--variants", "full", "student_only", "--seeds", 1, "--device", "cpu"]
        return main(["study", *fixed, "--datasets", *datasets, "--set", *small, "TRAIN.PRINT_INTERVAL=1", *words])

    return run


@pytest.fixture
def no_plots(monkeypatch):
    for name in ("plot_scores", "plot_curves", "plot_over_time"):
        monkeypatch.setattr(report, name, lambda *_: None)


def rows():
    return json.loads((save_dir() / "study/tiny/study.json").read_text())


def forbid_training(monkeypatch):
    for owner, name in ((running, "train"), (Learner, "__init__")):
        monkeypatch.setattr(owner, name, lambda *_, **__: pytest.fail("training was repeated"))


def test_study_end_to_end(study, clips, tiny_config, tmp_path, capsys):
    other = write_dataset(tmp_path / "test", {"c": 3}, seed=5)
    words = ["--seeds", 1, 2, "--oracle", "student_only", "--json", tmp_path / "rows.json"]
    assert study(*words, datasets=[clips, f"real={other}"]) == 0
    assert "Measured on synthetic (2 sequences)" in capsys.readouterr().out
    assert rows() == json.loads((tmp_path / "rows.json").read_text())
    assert [(row["seed"], row["variant"], row["dataset"], row["oracle"]) for row in rows()] == [
        (seed, variant, dataset, oracle)
        for seed in (1, 2)
        for variant, oracles in (("full", [False]), ("student_only", [False, True]))
        for dataset in ("synthetic", "real")
        for oracle in oracles
    ]
    folder = save_dir() / "study/tiny"
    for name in ("table.md", "table.csv", "table.tex", "scores.png", "curves.png", "over_time_real.png"):
        assert 0 < (folder / name).stat().st_size < 300_000

    # The first step shows the same network the same batch in both variants, and another seed another.
    curves = read_curves(make_plan(str(tiny_config), ["full", "student_only"], [1, 2], [str(clips)]).trials)
    first = curves[curves["step"] == 1].set_index(["variant", "seed"])
    assert first[STUDENT_IOU]["full"].tolist() == first[STUDENT_IOU]["student_only"].tolist()
    by_seed = curves[curves["variant"] == "full"].groupby("seed")[STUDENT_IOU].sum()  # one step's IoU may be 0
    assert by_seed.nunique() == 2
    assert first[TEACHER_IOU].notna().tolist() == [True, False, True, False]

    assert main(["test", "patt", folder / "configs/tiny-full-seed1.yaml", "--dataset", clips]) == 0
    assert "Kept 2 of 2" in capsys.readouterr().err
    assert main(["analyse", "--dataset", clips, "--json", tmp_path / "scores.json"]) == 0
    scores = {row["config"]: row["AUC"] for row in json.loads((tmp_path / "scores.json").read_text())}
    assert scores["tiny-full-seed1"] == rows()[0]["AUC"]


def test_a_study_with_several_starts(study, clips, no_plots, capsys):
    assert study("--starts", 2, "--oracle", "none", datasets=[write_dataset(clips.with_name("long"), {"a": 6})]) == 0
    assert "long (1 sequence, 2 starts each)" in capsys.readouterr().out
    assert [row["starts"] for row in rows()] == [2, 2]
    assert len(list(results_dir().glob("patt/*_starts2/long/starts/a/3.txt"))) == 2
    assert "\nlong,full,1," in (save_dir() / "study/tiny/over_time.csv").read_text()


def test_the_baseline_is_kept_when_only_the_teachers_keys_change(study, no_plots, monkeypatch, capsys):
    assert study("--oracle", "none") == 0
    forbid_training(monkeypatch)
    assert study("--oracle", "none", "--variants", "student_only", "--set", "PATT.LAMBDA=7") == 0
    assert study("--oracle", "none", "--set", "PATT.LAMBDA=7") != 0
    assert "tiny-full-seed1 belongs to a run with other settings: PATT.LAMBDA" in capsys.readouterr().err


def test_the_gain_is_split_by_how_stale_the_first_template_is(study, clips, no_plots, monkeypatch, capsys):
    assert study("--oracle", "none", "--seeds", 1, 2) == 0
    monkeypatch.setattr(stale_templates, "MIN_FRAMES", 1)
    monkeypatch.setattr(stale_templates, "BANDS", {"all": (-2, 2), "none": (2, 3)})
    capsys.readouterr()
    stale_templates.main([str(clips), "--config", "tiny", "--seeds", "1", "2", "--starts", "1"])
    every, none = capsys.readouterr().out.splitlines()
    assert every.startswith("all: 2 sequences, IoU ") and "(SE " in every
    assert none == "none: fewer than two sequences"


def test_a_stopped_study_resumes_to_the_same_rows(study, no_plots, monkeypatch, tmp_path):
    words = ["--seeds", 1, 2, "--oracle", "none", "--set", "TRAIN.CHECKPOINT_MINUTES=0"]
    learn = Learner.learn

    def stop_within_seed_2(self, batches):
        if (self.settings.SEED, self.step) == (2, 1):
            raise KeyboardInterrupt
        return learn(self, batches)

    with monkeypatch.context() as patch:
        patch.setattr(Learner, "learn", stop_within_seed_2)
        assert study(*words) == 1
    assert [(row["variant"], row["seed"]) for row in rows()] == [("full", 1), ("student_only", 1)]
    assert study(*words) == 0
    resumed = rows()

    # Elsewhere, seed by seed and unbroken; then all seeds together only write the report.
    monkeypatch.setenv("PATT_SAVE_DIR", str(tmp_path / "unbroken"))
    assert study(*words, "--seeds", 2) == study(*words, "--seeds", 1) == 0
    forbid_training(monkeypatch)
    assert study(*words) == 0
    assert rows() == resumed


def test_stale_or_missing_results_are_made_again(study, clips, no_plots, capsys):
    words = ["--variants", "student_only", "--oracle", "none"]
    assert study(*words) == 0
    (results_dir() / "patt/tiny-student_only-seed1/synthetic/a.txt").unlink()
    shutil.rmtree(save_dir() / "tensorboard")
    for change in ([], ["--set", "TEST.WINDOW_INFLUENCE=0"]):
        capsys.readouterr()
        assert study(*words, *change) == 0
        messages = capsys.readouterr().err
        assert ("Kept 1 of 2" in messages) == (not change)
        assert ": training." not in messages
        assert rows()[0]["sequences"] == 2


def test_a_folder_called_synthetic_is_not_the_built_in_set(study, clips, no_plots, monkeypatch):
    from lib.datasets import registry
    from lib.datasets.synthetic import SyntheticDataset

    monkeypatch.setattr(registry, "_generated", lambda name, *_: SyntheticDataset("test", name=name, clips=1, frames=2))
    words = ["--variants", "student_only", "--oracle", "none"]
    assert study(*words, datasets=["built_in=synthetic", clips]) == 0
    first = rows()
    assert [(row["dataset"], row["sequences"]) for row in first] == [("built_in", 1), ("synthetic", 2)]
    forbid_training(monkeypatch)
    assert study(*words, datasets=[clips]) == 0
    assert rows() == first[1:]


def test_runs_with_other_settings_are_never_mixed_in(study, tiny_config, no_plots, tmp_path, capsys):
    init, other = (write_weights(tmp_path / f"{seed}.safetensors", tiny_config, seed=seed) for seed in (0, 1))
    assert study("--variants", "student_only", "--oracle", "none", "--init", init) == 0
    for words, cause in (
        (["--init", init, "--set", "TRAIN.LR=0.5"], "TRAIN.LR"),
        (["--init", init, "--set", "TRAIN.EPOCH=2"], "TRAIN.EPOCH"),
        (["--init", other], "--init"),
        ([], "--init"),
    ):
        capsys.readouterr()
        assert study(*words) == 2
        assert cause in capsys.readouterr().err
    assert not checkpoint_dir("patt", "tiny-full-seed1").exists()


def test_runs_on_other_training_data_are_never_compared(study, clips, monkeypatch, capsys):
    def add_a_clip(*_):
        write_dataset(clips, {"c": 3})
        return []

    monkeypatch.setattr(running.Study, "_test", add_a_clip)
    for _ in range(2):  # at once, and on resuming
        assert study() == 2
        assert "changed between the training of" in capsys.readouterr().err
    assert not (save_dir() / "study/tiny/study.json").exists()


def test_first_weights_that_change_midway_stop_the_study(study, tiny_config, monkeypatch, tmp_path, capsys):
    init = write_weights(tmp_path / "init.safetensors", tiny_config)

    def replace_weights(*_):
        write_weights(init, tiny_config, seed=1)
        return []

    monkeypatch.setattr(running.Study, "_test", replace_weights)
    assert study("--init", init) == 2
    assert "changed during the study" in capsys.readouterr().err
    assert not checkpoint_dir("patt", "tiny-student_only-seed1").exists()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--variants full student_onyl", "Did you mean"),
        ("--variants full full", "more than once"),
        ("--seeds 1 1", "more than once"),
        ("--seeds 1 -1", "TRAIN.SEED"),
        ("--oracle last_layer", "--oracle"),
        ("--datasets lasot nowhere", "nowhere"),
        ("--datasets synthetic", "LABEL=PATH"),
        ("--init nothing.safetensors", "--init"),
        ("--json .", "--json"),
        ("--device abacus", "abacus"),
        ("--set TRAIN.SEED=3", "--seeds"),
        ("--set PATT.ENABLED=false", "no teacher"),
        ("--set TEST.EPOCH=9", "TEST.EPOCH"),
        ("--variants full last_layer --set PATT.LEVELS=1", "would not differ"),
        ("--variants student_only full --set PATT.LEVELS=9", "LEVELS"),
        ("--set DATA.TRAIN.DATASETS_NAME=[LASOT]", "LASOT is missing"),
    ],
)
def test_bad_input_is_refused_before_any_training(study, capsys, words, cause):
    assert study(*words.split()) == 2
    assert cause in capsys.readouterr().err
    assert not (save_dir() / "checkpoints").exists()


def test_a_test_set_with_a_missing_frame_is_refused_before_any_training(study, tmp_path, capsys):
    broken = write_dataset(tmp_path / "broken", {"gappy": 4})
    (broken / "gappy/0002.png").unlink()
    assert study(datasets=[broken]) == 2
    assert "gappy" in capsys.readouterr().err
    assert not (save_dir() / "checkpoints").exists()


def test_all_is_table_4_and_variants_differ_in_the_method_alone(tiny_config, clips):
    overrides = ["PATT.GAMMA=2", "TRAIN.GLOBAL_BATCH_SIZE=null"]
    plan = make_plan(str(tiny_config), ["all"], [7], [str(clips)], overrides=overrides, processes=2)
    configs = {trial.variant: trial.cfg for trial in plan.trials}
    assert list(configs) == list(TABLE_4) == plan.oracle_variants
    assert len({cfg.PATT for cfg in configs.values()}) == 11
    assert len({cfg.model_copy(update={"PATT": None}) for cfg in configs.values()}) == 1
    assert (configs["full"].PATT.GAMMA, configs["advantage_only"].PATT.GAMMA) == (2, 0)
    assert (configs["full"].TRAIN.SEED, configs["full"].TRAIN.GLOBAL_BATCH_SIZE) == (7, 8)
