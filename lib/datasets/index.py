"""A dataset indexed once into a memory-mapped file: for training, where any frame may be asked for next."""

import hashlib
import json
import logging
import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from ..utils.errors import FrameError, InputError
from .array_file import ArrayFile, ArrayFileWriter, building, cache_folder
from .frame_files import FrameFiles, NoFrames, VideoFile, check_count
from .frames import ImageFrames, RawVideo, UnpackedVideo
from .reader import Reader, warn_if_partial
from .recording_store import RecordingStore, hash_stamps
from .sequence import Dataset, Frames, Sequence
from .stores import Store

log = logging.getLogger(__name__)

_KEPT_INDEXES = 3  # indexes per dataset: a run that started before an edit may still need an older one
_MAX_LISTED = 10  # problems in one message
_MAX_SKIPPED = 0.01  # the fraction of an official training set's sequences that may be unusable


class _FrameOpener(NamedTuple):
    videos: Path  # the folder of unpacked videos
    decoder: str
    raw_video: bool

    def open(self, store: Store, source: Any) -> Frames:
        """Open the frames that an entry of the index describes."""
        if not isinstance(source, dict):
            return ImageFrames(store, FrameFiles(*source), self.decoder, strict=False)
        video, pack = store.path(source["video"]), self.videos / source["pack"]
        return RawVideo(video, pack.with_suffix(".raw")) if self.raw_video else UnpackedVideo(video, pack, self.decoder)


class IndexedDataset(Dataset):
    """Reads sequences from the index. With no Python object per sequence, forked workers copy nothing."""

    def __init__(self, name: str, reader: Reader, decoder: str = "opencv", *, raw_video: bool = False) -> None:
        self.name, self.rules, self.expected = name, reader.rules, reader.expected
        self._store, self._opener = reader.store, _FrameOpener(cache_folder("frames"), decoder, raw_video)
        self._index = _open_index(name, reader, self._opener)
        self.fingerprint: str = self._index.notes["fingerprint"]  # of the annotations and the names of the frames
        warn_if_partial(name, len(self), self.expected or self._index.notes["annotated"], reader.store)
        if skipped := self._index.notes.get("skipped"):
            title = f"Skipping {len(skipped)} of the {len(self) + len(skipped):,} sequences of {name}:"
            log.warning("%s", "\n  ".join([title, *skipped]))
        if not len(self.usable):
            raise InputError(
                f"{reader.store.path()}: {name} has no usable training sequence: "
                + ("the target is visible in no frame." if len(self) else "it has annotations but no frames.")
            )

    def __len__(self) -> int:
        return len(self._index.array("entries.ends", np.int64))

    def __getitem__(self, index: int) -> Sequence:
        name, start, stop, source = json.loads(self._index.item("entries", range(len(self))[index]))
        boxes_xywh = self._index.array("boxes", np.float32)[4 * start : 4 * stop].reshape(-1, 4)
        frames = self._opener.open(self._store, source)
        return Sequence(name, self.name, boxes_xywh, self._index.array("visible", np.bool_)[start:stop], frames)

    @property
    def usable(self) -> NDArray[np.integer]:
        return self._index.array("usable", np.int64)

    @property
    def lengths(self) -> NDArray[np.integer]:
        """The number of frames in each sequence."""
        if len(self._index.array("visible", np.bool_)) == len(self):  # still images, of which COCO has 850,000
            return np.ones(len(self), np.int64)
        return np.diff([0, *(json.loads(self._index.item("entries", index))[2] for index in range(len(self)))])


def _open_index(name: str, reader: Reader, opener: _FrameOpener) -> ArrayFile:
    """Return the cached index if the files that it was made from have the same sizes and times; else make it."""
    identity = os.fsencode("\0".join([name, str(reader.store.path()), reader.variant]))
    listed = cache_folder("index") / f"{hashlib.sha256(identity).hexdigest()[:16]}.files"
    with building(listed):
        if known := ArrayFile.open(listed, verify=True):
            keys = os.fsdecode(known.array("keys", np.uint8).tobytes()).split("\0")
            unchanged = known.notes["stamps"] == (hash_stamps(map(reader.store.stamp, keys)) or "")
            if unchanged and (index := ArrayFile.open(listed.with_name(known.notes["index"]), verify=True)):
                return index
        recorded = RecordingStore(reader.store)
        with ArrayFileWriter(listed.parent) as writer:
            notes = _fill(writer, name, reader.on(recorded), reader.store, opener)
            notes["fingerprint"] = recorded.fingerprint()
            writer.save(path := listed.with_name(f"{listed.stem}-{notes['fingerprint']}.index"), notes)
        with ArrayFileWriter(listed.parent) as writer:
            writer.add("keys", os.fsencode("\0".join(recorded.stamps)))
            writer.save(listed, {"index": path.name, "stamps": hash_stamps(recorded.stamps.values())})
        for old in sorted(listed.parent.glob(f"{listed.stem}-*.index"), key=os.path.getmtime)[:-_KEPT_INDEXES]:
            old.unlink()
        return ArrayFile(path)


def _fill(writer: ArrayFileWriter, dataset: str, reader: Reader, store: Store, opener: _FrameOpener) -> dict[str, Any]:
    """Write every sequence that has frames. Return how many have annotations, and why any were skipped.

    Pixels are read from `store`, not from the reader's, so that they stay out of the fingerprint.
    """
    log.info("Indexing %s in %s. Later starts use the cache.", dataset, reader.store.path())
    sequences = reader.sequences()
    problems: list[str] = []
    count = start = 0
    for name, key in tqdm(sequences.items(), desc=f"Indexing {dataset}", unit="seq", disable=None, leave=False):
        try:
            labels = reader.annotation(key)
            rows = len(labels.boxes)
            files = reader.frames(key, rows)
            source = _video_source(reader, files) if isinstance(files, VideoFile) else files
            frames = opener.open(store, source)
            if isinstance(files, VideoFile):
                check_count(store.path(files.key), len(frames), rows)
            reader.check_boxes(key, labels, frames)
        except NoFrames:
            continue
        except (InputError, FrameError) as error:
            problems.append(str(error))
            continue
        visible = labels.visible
        writer.add("boxes", labels.boxes.astype(np.float32).tobytes())
        writer.add("visible", visible.tobytes())
        writer.add_item("entries", json.dumps([name, start, start + rows, source], separators=(",", ":")).encode())
        if visible.any():
            writer.add("usable", count.to_bytes(8, "little"))
        count, start = count + 1, start + rows
    if len(problems) > (_MAX_SKIPPED * len(sequences) if reader.expected else 0):
        more = ["... `patt check-dataset` names them all."] if len(problems) > _MAX_LISTED else []
        title = f"{len(problems)} of the {len(sequences)} sequences of {dataset} cannot be used. Repair or remove them:"
        raise InputError("\n  ".join([title, *problems[:_MAX_LISTED], *more]))
    return {"annotated": len(sequences), "skipped": problems}


def _video_source(reader: Reader, video: VideoFile) -> dict[str, str]:
    return {"video": video.key, "pack": f"{reader.store.digest(video.key).hex()[:32]}.frames"}
