"""A run's record (config, data and versions), and the checks that a command may resume it."""

import json
import logging
import platform
import shutil
import subprocess
import uuid
from datetime import datetime
from importlib import metadata
from pathlib import Path
from typing import Any

from ..config.loader import flatten, parse_config
from ..config.schema import Config
from ..datasets import synthetic
from ..datasets.index import IndexedDataset
from ..io.files import write_text
from ..utils.errors import InputError
from ..utils.version import __version__
from .data.sampler import Sampler
from .trainers.learner import Learner

log = logging.getLogger(__name__)

# Keys that change how a run is executed or logged, not what it learns from.
FREE_ON_RESUME = (
    "DATA.DECODER",
    "DATA.PACKED_TEMPLATES",
    "DATA.VAL.",
    "TEST.",
    "TRAIN.AMP",
    "TRAIN.BATCH_SIZE",  # the global batch stays the checkpoint's
    "TRAIN.CHECKPOINT_MINUTES",
    "TRAIN.COMPILE",
    "TRAIN.EPOCH",
    "TRAIN.GRAD_CHECKPOINT",
    "TRAIN.KEEP_CHECKPOINTS",
    "TRAIN.NUM_WORKER",
    "TRAIN.PRINT_INTERVAL",
    "TRAIN.TF32",
    "TRAIN.VAL_EPOCH_INTERVAL",
)
# A checkpoint that does not store these sample filters resumes with any value of them.
FREE_IF_NOT_STORED = {"DATA.MIN_FRAMES", "DATA.SKIP_BLANK_CROPS"}
# Without a teacher these have no effect, so the baseline's runs stay valid while they are tuned.
FREE_WITHOUT_TEACHER = ("PATT.EMA_DECAY", "PATT.LAMBDA", "PATT.LEVELS", "PATT.PREDICTOR.", "PATT.WARMUP_EPOCHS")


def check_same_run(cfg: Config, init_sha256: str | None, state: dict[str, Any], path: Path) -> None:
    """Refuse to resume the checkpoint `state` under a config or an --init that would make it another run."""
    before = flatten(parse_config(state["config"], path, cfg.script).model_dump(mode="json"))
    now = flatten(cfg.model_dump(mode="json"))
    free = (*FREE_ON_RESUME, *(FREE_IF_NOT_STORED - flatten(state["config"]).keys()))
    if cfg.is_student_only:
        free += FREE_WITHOUT_TEACHER
    changes = [
        f"{key} ({before.get(key)} before, {now.get(key)} now)"
        for key in sorted(before | now)
        if before.get(key) != now.get(key) and not key.startswith(free)
    ]
    if init_sha256 not in (None, state["init_sha256"]):
        changes.append("--init")
    if changes:
        raise InputError(
            f"{path} belongs to a run with other settings: {', '.join(changes)}. "
            "Restore them to resume, or start a new run with another --save_dir or config name."
        )


def data_fingerprints(sampler: Sampler) -> dict[str, str]:
    """Return each training dataset's hash of annotations and file names, or the version of the generated clips."""
    return {
        name: dataset.fingerprint if isinstance(dataset, IndexedDataset) else f"version {synthetic.VERSION}"
        for name, dataset in zip(sampler.cfg.DATA.TRAIN.DATASETS_NAME, sampler.datasets, strict=True)
    }


def check_same_data(fingerprints: dict[str, str], state: dict[str, Any], path: Path, *, accept: bool) -> None:
    """Refuse to resume on changed data, unless `accept`: a finished run would pass for one trained on the new data."""
    changed = ", ".join(name for name, before in state.get("datasets", {}).items() if fingerprints[name] != before)
    if changed and not accept:
        raise InputError(
            f"The annotations or file names of {changed} have changed since {path} was saved. Add "
            "--accept_changed_data to continue with the data as it is now, or start a new run with another --save_dir "
            "or config name."
        )
    if changed:
        log.warning("Continuing with changed data: %s.", changed)


def describe_run(sampler: Sampler, global_batch: int, init_sha256: str | None, state: dict[str, Any]) -> dict[str, Any]:
    """Return the record that every checkpoint holds. `state` is the resumed checkpoint, or empty for a new run."""
    return {
        "id": state.get("id", uuid.uuid4().hex),
        "init_sha256": state.get("init_sha256", init_sha256),
        "global_batch": global_batch,
        "script": sampler.cfg.script,
        "config": sampler.cfg.model_dump(mode="json"),
        "datasets": data_fingerprints(sampler),
        "sequences": list(map(len, sampler.usable)),
        **_environment(),
    }


def write_run_json(folder: Path, record: dict[str, Any], learner: Learner) -> None:
    """Write and log the record of this start. run.json holds the latest start; the log keeps the earlier ones."""
    now = datetime.now().astimezone().isoformat(timespec="seconds")
    start = {"started": now, "first_step": learner.step, "seed": learner.settings.SEED, **learner.describe()}
    write_text(folder / "run.json", json.dumps({"format_version": 1, **start, **record}, indent=2) + "\n")
    facts = start | {key: record[key] for key in ("global_batch", "commit")} | record["versions"]
    log.info("Training %s: %s", folder.name, ", ".join(f"{key} {value}" for key, value in facts.items()))


def _environment() -> dict[str, Any]:
    """Return the library versions, and the commit when this is a checkout."""
    root = Path(__file__).resolve().parents[2]
    commit = None
    if (root / ".git").exists() and shutil.which("git"):
        describe = ["git", "-C", str(root), "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
        commit = subprocess.run(describe, capture_output=True, text=True, check=False).stdout.strip() or None
    versions = {name: metadata.version(name) for name in ("torch", "timm", "numpy")}
    return {"versions": {"patt": __version__, "python": platform.python_version(), **versions}, "commit": commit}
