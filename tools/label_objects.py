"""Add model-labelled tracks to training footage: DETR proposes objects, and SAM 2 follows them.

    python tools/label_objects.py CLIPS LABELS

CLIPS is a folder dataset. Each track becomes a folder LABELS/<clip>/<number> with a groundtruth.txt for the whole
clip, and a mask for each frame that has a box. A stopped run resumes, and several processes can share LABELS.
It needs `pip install '.[sam2]'`.
"""

import argparse
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import PIL.Image
import torch
from filelock import FileLock, Timeout
from numpy.typing import NDArray
from transformers import AutoImageProcessor, AutoModelForObjectDetection

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from lib.api import load
from lib.datasets.registry import open_test_dataset
from lib.datasets.sequence import Sequence
from lib.test.tracker.sam2_parts.masks import iou
from lib.utils.crop import Box, Image
from lib.utils.devices import has_native_bf16

DETECTOR, DETECTOR_SIZE = "facebook/detr-resnet-50", {"shortest_edge": 600, "longest_edge": 1066}
MIN_SCORE, MIN_SIDE, MAX_AREA = 0.7, 10, 0.4  # of a proposal: its score, the root of its area, its share of the frame
KEYFRAMES, KEYFRAME_GAP = 6, 30  # tracks start on at most so many frames of a clip, at least so far apart
TRACKS_PER_CLIP = 24  # shared among its keyframes
STRIDE, MAX_STEPS, MIN_STEPS = 2, 45, 6
SAME_OBJECT = 0.4  # a proposal with this IoU with a track is not followed again
MIN_FIRST_IOU = 0.4  # between a proposal and the first box that follows it
MAX_AREA_CHANGE = 1.7  # a mask that grows or shrinks by more in one step has probably leaked or been covered


class Label(NamedTuple):
    box: Box
    mask: NDArray[np.bool_]


Track = dict[int, Label]  # by frame


class Detector:
    def __init__(self) -> None:
        self.processor = AutoImageProcessor.from_pretrained(DETECTOR, size=DETECTOR_SIZE)
        self.model = AutoModelForObjectDetection.from_pretrained(DETECTOR).to(memory_format=torch.channels_last)

    @torch.inference_mode()
    def __call__(self, frame: Image) -> list[Box]:
        """Return the boxes of objects of a useful size, the surest first."""
        with torch.autocast("cpu", torch.bfloat16, has_native_bf16(torch.device("cpu"))):
            outputs = self.model(**self.processor(images=frame, return_tensors="pt"))
        outputs.pred_boxes = outputs.pred_boxes.float()
        (found,) = self.processor.post_process_object_detection(outputs, MIN_SCORE, [frame.shape[:2]])
        corners = found["boxes"][found["scores"].argsort(descending=True)].tolist()
        boxes = [(left, top, right - left, bottom - top) for left, top, right, bottom in corners]
        return [box for box in boxes if MIN_SIDE**2 <= box[2] * box[3] <= MAX_AREA * frame[..., 0].size]


def follow(tracker: Any, frames: list[Image], start: int, box: Box) -> Track:
    """Follow an object until it is lost or its mask jumps. A track that fails at once comes back empty."""
    tracker.init(frames[start], box)
    track: Track = {}
    area = None
    for frame in range(start + STRIDE, len(frames), STRIDE)[:MAX_STEPS]:
        result = tracker.update(frames[frame])
        pixels = int(result.mask.sum())
        if result.lost or not pixels:
            break
        if area is None and iou(box, result.box) < MIN_FIRST_IOU:
            break
        if area is not None and max(pixels / area, area / pixels) > MAX_AREA_CHANGE:
            break
        track[frame], area = Label(result.box, result.mask), pixels
    return track if len(track) >= MIN_STEPS else {}


def label_clip(frames: list[Image], labelled: list[Sequence], detect: Detector, tracker: Any) -> list[Track]:
    """Return tracks of the clip's labelled objects, for their masks, and of the objects that the detector finds."""
    count = min(KEYFRAMES, -(-len(frames) // KEYFRAME_GAP))
    tracks: list[Track] = []
    for number in range(count):
        keyframe = number * len(frames) // count // STRIDE * STRIDE
        known = [tuple(each.boxes[keyframe].tolist()) for each in labelled if each.visible[keyframe]]
        taken = [track[keyframe].box for track in tracks if keyframe in track]
        for box in (*known, *detect(frames[keyframe])):
            if len(tracks) < TRACKS_PER_CLIP * (number + 1) / count and all(iou(box, b) < SAME_OBJECT for b in taken):
                taken.append(box)
                tracks += filter(None, [follow(tracker, frames, keyframe, box)])
    return tracks


def save_track(track: Track, length: int, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    boxes = np.zeros((length, 4))
    for frame, label in track.items():
        boxes[frame] = label.box
        PIL.Image.fromarray(label.mask).save(folder / f"{frame:06d}.png")
    np.savetxt(folder / "groundtruth.txt", boxes, "%.6g", ",")


def label_all(clips: Path, out: Path) -> None:
    by_video = defaultdict(list)  # tracks may share a video
    for sequence in open_test_dataset(clips):
        by_video[sequence.frames.digest()].append(sequence)
    detect, tracker = Detector(), load("sam2")
    out.mkdir(parents=True, exist_ok=True)
    for sequences in by_video.values():
        name = sequences[0].name
        try:
            with FileLock(out / f".{name}.lock", timeout=0):
                if (out / name).exists():
                    continue
                frames, unfinished = list(sequences[0].frames), out / f".{name}"
                tracks = label_clip(frames, sequences, detect, tracker)
                unfinished.mkdir(exist_ok=True)
                for number, track in enumerate(tracks):
                    save_track(track, len(frames), unfinished / f"{number:02d}")
                unfinished.rename(out / name)
                print(f"{name}: {len(tracks)} tracks, {sum(map(len, tracks))} boxes", flush=True)
        except Timeout:  # another process is labelling this clip
            continue


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clips", type=Path)
    parser.add_argument("labels", type=Path)
    args = parser.parse_args()
    label_all(args.clips, args.labels)
