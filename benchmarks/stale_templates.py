"""Show where a study's gain falls: on frames that still look like the first template, or on those that do not.

    python benchmarks/stale_templates.py DATASET [--config study] [--seeds 1 2 3 4] [--starts 5] [--variant full]

It reads the results that `patt study` stored. A frame's likeness to the first template is the correlation of colour
thumbnails of the two true boxes, so it does not depend on any tracker.
"""

import argparse
import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from lib.datasets.registry import open_test_dataset
from lib.datasets.sequence import Sequence
from lib.study.plan import FULL, SCRIPT, STUDENT_ONLY
from lib.study.statistics import paired
from lib.test.analysis.metrics import Floats, SequenceScore
from lib.test.analysis.scores import score_run
from lib.test.evaluation.results import run_dir
from lib.train.data.frames.least_similar import CROP_SIZE, THUMBNAIL, thumbnail
from lib.utils.crop import crop, window_around

BANDS = {"fresh": (0.6, np.inf), "changed": (0.3, 0.6), "stale": (-np.inf, 0.3)}  # of the correlation
MIN_FRAMES = 10  # that a sequence needs in a band to count in it


def thumbnails(sequence: Sequence) -> Floats:
    """Return the target's thumbnail in each frame, and NaN where it is not visible."""
    rows = np.full((len(sequence.boxes), 3 * THUMBNAIL**2), np.nan)
    for index, frame in enumerate(sequence.frames):
        if sequence.visible[index]:
            rows[index] = thumbnail(crop(frame, window_around(sequence.boxes[index], 1), CROP_SIZE))
    return rows


def iou_by_band(score: SequenceScore, looks: Floats) -> list[float]:
    """Return the mean IoU in each band, in percent, over all starts. It is NaN where a band has too few frames."""
    iou = np.concatenate([track.overlap[1:] for track in score.tracks])
    likeness = np.concatenate([looks[track.start + 1 :] @ looks[track.start] for track in score.tracks])
    inside = [(low <= likeness) & (likeness < high) for low, high in BANDS.values()]
    return [100 * np.nanmean(iou[frames]) if frames.sum() >= MIN_FRAMES else np.nan for frames in inside]


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset", help="a benchmark's name or a folder")
    parser.add_argument("--config", default="study", help="the study's base (default: %(default)s)")
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3, 4], help="two or more")
    parser.add_argument("--starts", type=int, default=5, help="as in the study (default: %(default)s)")
    parser.add_argument("--variant", default=FULL, help=f"compared with {STUDENT_ONLY} (default: %(default)s)")
    args = parser.parse_args(argv)

    dataset = open_test_dataset(args.dataset)
    looks = {sequence.name: thumbnails(sequence) for sequence in dataset}

    def table(variant: str) -> Floats:
        """Return the IoU as (bands, seeds, sequences)."""
        folders = (run_dir(SCRIPT, f"{args.config}-{variant}-seed{seed}", starts=args.starts) for seed in args.seeds)
        runs = [score_run(folder, dataset).sequences for folder in folders]
        return np.transpose([[iou_by_band(run[name], looks[name]) for name in looks] for run in runs], (2, 0, 1))

    for band, own, baseline in zip(BANDS, table(args.variant), table(STUDENT_ONLY), strict=True):
        known = ~np.isnan(baseline[0])
        if known.sum() < 2:
            print(f"{band}: fewer than two sequences")
            continue
        difference = paired(own[:, known], baseline[:, known])
        error = "" if difference.total_error is None else f" (SE {difference.total_error:.2f})"
        print(
            f"{band}: {known.sum()} sequences, IoU {baseline[:, known].mean():.1f} for {STUDENT_ONLY}, "
            f"{difference.mean:+.2f}{error} for {args.variant}"
        )


if __name__ == "__main__":
    main()
