"""Lay out the folders that the configs of the starter and of the study name.

python tools/make_starter_data.py REAL STILLS data/starter [--labels LABELS]

REAL holds the folder datasets train/ and val/, with a video.mp4 for each clip. STILLS holds images/ and masks/.
LABELS is what label_objects.py wrote for REAL/train. Only the config starter_longer needs it.
"""

import argparse
import shutil
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from lib.datasets.collage.photos import load_cutouts
from lib.datasets.registry import open_test_dataset
from lib.datasets.synthetic.photos import find_photos
from lib.io.images import SUFFIXES, read_image
from tools.starter_objects import group_look_alikes, poses_of_track, save_poses

# The first two stages train on TUNING_TRAIN and validate on TUNING_VAL. The third trains on both.
TUNING_TRAIN = {
    *("davis_blackswan", "davis_car_roundabout", "davis_drift_chicane", "davis_kite_surf", "davis_paragliding_launch"),
    *("davis_scooter_black", "otb_Car1", "otb_Car4", "otb_Crossing", "otb_FaceOcc1"),
    *("tlp_Bike", "tlp_CarChase2", "uav_boat1", "uav_building5", "uav_wakeboard4"),
    *("uav_wakeboard5", "uav_wakeboard7", "vot_ball", "vot_traffic"),
}
TUNING_VAL = {
    *("davis_dog", "davis_goat", "davis_parkour", "davis_soapbox", "otb_Diving", "otb_Human3"),
    *("tlp_Drone1", "uav_group1_1", "uav_person12_1", "vot_agility", "vot_bicycle", "vot_car1"),
}
LOOSE_PREFIXES = ("sky_", "ucf_")  # these clips' boxes fit their targets loosely, so they are drawn less often
NO_MODEL_LABELS = "sky_"  # from these clips' loose boxes, SAM 2 segments the sky around the target
TEXTURE_FRAMES = {"textures": 2, "more_textures": 6}  # of each clip in TUNING_TRAIN
BACKGROUND_FRAMES = 4  # of every training clip


def datasets_of(clip: str) -> list[str]:
    """Return the folder datasets that a training clip belongs to."""
    folders = ["loose_boxes" if clip.startswith(LOOSE_PREFIXES) else "tight_boxes"]
    if clip in TUNING_TRAIN | TUNING_VAL:
        folders += ["clips", "tuning_train" if clip in TUNING_TRAIN else "tuning_val"]
    return folders


def link(path: Path, target: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


def save_frames(frames: list[np.ndarray], count: int, pattern: Path) -> None:
    """Save `count` frames, spread evenly. The frame's number replaces the `#` in the file's name."""
    for number in np.linspace(0, len(frames) - 1, count).astype(int):
        Image.fromarray(frames[number]).save(pattern.with_name(pattern.name.replace("#", str(number))), quality=92)


def lay_out_photo(photo: Path, out: Path) -> None:
    """Link a photograph, and write each of its objects as a cut-out and as a sequence of one frame."""
    link(out / "photos" / "images" / photo.name, photo)
    mask = photo.parents[1] / "masks" / f"{photo.stem}.png"
    if not mask.exists():
        return
    width = read_image(photo).shape[1]
    for number, cutout in enumerate(load_cutouts(photo, mask)):
        name = f"{photo.stem}_{number}"
        save_poses([cutout.rgba], out / "objects" / name)
        link(out / "stills" / name / f"1{photo.suffix}", photo)
        scale = width / cutout.photo.shape[1]  # a large photograph was shrunk for the cut-out
        box = scale * np.array([*cutout.corner, *cutout.rgba.shape[1::-1]])
        np.savetxt(out / "stills" / name / "groundtruth.txt", [box], "%.6g", ",")


def lay_out_clip(clip: Path, labels: Path | None, out: Path) -> None:
    """Link a clip and its model-labelled tracks into their datasets, and save frames and cut-outs from it."""
    for folder in datasets_of(clip.name):
        link(out / folder / clip.name, clip)
    frames = list(open_test_dataset(clip)[0].frames)
    save_frames(frames, BACKGROUND_FRAMES, out / "photos" / "images" / f"{clip.name}_#.jpg")
    if clip.name in TUNING_TRAIN:
        for folder, count in TEXTURE_FRAMES.items():
            save_frames(frames, count, out / folder / f"{clip.name}_#.png")
    for track in labels.glob(f"{clip.name}/*") if labels and not clip.name.startswith(NO_MODEL_LABELS) else ():
        name = f"{clip.name}_{track.name}"
        link(out / "model_labelled" / name / "video.mp4", clip / "video.mp4")
        link(out / "model_labelled" / name / "groundtruth.txt", track / "groundtruth.txt")
        if poses := poses_of_track(frames, track):
            save_poses(poses, out / "objects" / name)


def lay_out(real: Path, stills: Path, labels: Path | None, out: Path) -> None:
    link(out / "train", real / "train")
    link(out / "val", real / "val")
    link(out / "photos" / "masks", stills / "masks")
    (out / "photos" / "images").mkdir()
    for folder in TEXTURE_FRAMES:
        (out / folder).mkdir()
        for photo in find_photos(None):
            shutil.copy(photo, out / folder)
    clips = [real / "train" / name for name in open_test_dataset(real / "train").names]
    photos = [path for path in stills.glob("images/[!.]*") if path.suffix.lower() in SUFFIXES]
    with ProcessPoolExecutor(initializer=cv2.setNumThreads, initargs=(0,)) as pool:
        done = pool.map(partial(lay_out_clip, labels=labels, out=out), clips)
        list(pool.map(partial(lay_out_photo, out=out), photos, chunksize=16))
        list(done)
    group_look_alikes(out / "objects")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("real", "stills", "out", "--labels"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
    lay_out(args.real.resolve(), args.stills.resolve(), args.labels and args.labels.resolve(), args.out)
