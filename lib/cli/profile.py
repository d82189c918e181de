"""`patt profile`: count a network's parameters and operations, and time a tracker."""

import argparse
import json
import statistics
import tempfile
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..io.files import write_text
from .options import add_network_options, positive_int

if TYPE_CHECKING:
    from ..test.tracker.basetracker import BatchTracker

FORMAT_VERSION = 1
WARM_UP_FRAMES = 3  # compilation and graph capture happen in these


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--script", default="patt", help="a registered tracker (default: %(default)s)")
    parser.add_argument("--config", required=True, help="a config's name or a YAML path, then any +overlay")
    parser.add_argument("--checkpoint", metavar="FILE", help="only time the tracker, with these weights")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the figures to this file")
    parser.add_argument("--frames", type=positive_int, default=10, help="frames to time (default: %(default)s)")
    add_network_options(parser)


def run(args: argparse.Namespace) -> None:
    from ..config.loader import run_name
    from ..test.tracker.core.loading import find_tracker, runs_on_engine

    figures: dict[str, Any] = {"format_version": FORMAT_VERSION, "script": args.script, "config": run_name(args.config)}
    if runs_on_engine(args.script) and not args.checkpoint:
        figures |= _profile_network(args)
    else:
        spec = find_tracker(args.script, args.config, args.checkpoint, args.overrides, recover=False)
        tracker = spec.build(args.device)
        figures |= {"fps": _frames_per_second(tracker, args.frames), "device": args.device or "default device"}

    print(f"{args.script} {figures['config']}")
    if "parameters" in figures:
        print(f"parameters            {figures['parameters']:,}")
        print(f"predictor parameters  {figures['predictor_parameters']:,} (training only)")
        print(f"GMACs                 {figures['gmacs']:.4g} ({figures['gmacs_per_frame']:.4g} per tracked frame)")
    conditions = ", ".join(figures[key] for key in ("precision", "device") if key in figures)
    print(f"FPS                   {figures['fps']:.1f} (frame in, box out, one target, {conditions})")
    if args.json:
        write_text(args.json, json.dumps(figures, indent=2) + "\n")


def _profile_network(args: argparse.Namespace) -> dict[str, Any]:
    """Count and time the config's network with random weights, so that it need not be trained."""
    import torch

    from ..config.loader import load_config
    from ..models.costs import count_operations, count_parameters
    from ..models.network import build_network
    from ..models.patt.predictor import build_predictor
    from ..models.weights import save_weights
    from ..test.tracker.core.loading import find_tracker
    from ..utils.devices import pick_device

    cfg = load_config(args.script, args.config, args.overrides)
    device = pick_device(args.device or ("cpu" if cfg.TEST.PRECISION in ("auto", "int8") else None))
    net = build_network(cfg, pretrained=False).eval()
    parameters, operations = count_parameters(net), count_operations(net, cfg)
    predictor = 0
    if cfg.PATT and cfg.PATT.ENABLED:
        predictor = count_parameters(build_predictor(cfg, net.backbone.width, net.backbone.depth))

    # The random weights go through a file, so that what is timed is exactly what tracking would load.
    with tempfile.TemporaryDirectory() as folder:
        weights = Path(folder, "model.safetensors")
        save_weights(weights, net.state_dict(), cfg, args.script)
        del net
        tracker = find_tracker(args.script, None, weights, recover=False).build(str(device))
        fps = _frames_per_second(tracker, args.frames)
    return {
        "parameters": parameters,
        "predictor_parameters": predictor,
        "gmacs": operations.total,
        "gmacs_per_frame": operations.per_frame,
        "fps": fps,
        "precision": getattr(tracker, "cfg", cfg).TEST.PRECISION,  # the engine has resolved "auto"
        "device": torch.cuda.get_device_name(device) if device.type == "cuda" else str(device),
    }


def _frames_per_second(tracker: "BatchTracker", frames: int) -> float:
    """Return the inverse of the median time of a step, on a 640 x 480 frame of noise.

    Build the tracker without recovery, which would spend the time searching the noise for its target.
    """
    import numpy as np

    frame = np.random.default_rng(0).integers(256, size=(480, 640, 3), dtype=np.uint8)
    state, seconds = tracker.start(frame, (280.0, 200.0, 80.0, 80.0)), []
    for _ in range(WARM_UP_FRAMES + frames):
        start = time.perf_counter()
        tracker.step([state], [frame])
        seconds.append(time.perf_counter() - start)
    return 1 / statistics.median(seconds[WARM_UP_FRAMES:])
