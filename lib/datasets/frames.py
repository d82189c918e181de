"""The frames of a sequence on disk: image files, a streamed video, or a video unpacked for random access."""

import zlib
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path

import numpy as np

from ..io.images import decode_image, decode_pixels, encode_jpeg
from ..io.jpeg import JPEG_START, decode_strictly, decode_top
from ..io.levels import Levels, measure_levels, sample_indices
from ..io.video import count_packets, read_video
from ..utils.crop import Image, Window, crop
from ..utils.errors import FrameError, reading
from .array_file import ArrayFile, ArrayFileWriter, building
from .frame_files import FrameFiles, VideoFile, check_count
from .sequence import Frames
from .stores import Store

_known_levels: dict[tuple[int, ...], Levels] = {}  # by the checksums of the frames that they were measured on


def open_frames(store: Store, files: FrameFiles | VideoFile, rows: int | None, *, strict: bool = True) -> Frames:
    if isinstance(files, VideoFile):
        return StreamedVideo(store.path(files.key), rows)
    return ImageFrames(store, files, strict=strict)


class EncodedFrames(Frames):
    """Frames that are stored as one encoded image each."""

    _decoder: str
    _strict = False

    @abstractmethod
    def _read(self, index: int) -> tuple[bytes, str | Path]:
        """Return the image's bytes, and its name for messages."""

    def __getitem__(self, index: int) -> Image:
        data, name = self._read(index)
        if self._strict and data.startswith(JPEG_START):
            return decode_strictly(data, name)
        return decode_image(data, name, self._decoder, lambda: self._levels)

    def crops(self, index: int, requests: Iterable[tuple[Window, int]]) -> list[Image]:
        wanted, (data, name) = list(requests), self._read(index)
        if data.startswith(JPEG_START):
            image = decode_top(data, name, [window for window, _ in wanted], self._decoder)
        else:
            image = decode_image(data, name, self._decoder, lambda: self._levels)
        return [crop(image, window, size) for window, size in wanted]

    @cached_property
    def _levels(self) -> Levels:
        """The sequence's mapping of deep frames. Training opens a sequence for every sample, so it is remembered."""
        samples = []
        for index in sample_indices(len(self)):
            with suppress(FrameError):  # a damaged frame is reported when it is asked for
                samples.append(self._read(index))
        key = tuple(zlib.crc32(data) for data, _ in samples)
        if key not in _known_levels:
            deep = []
            for sample in samples:
                with suppress(FrameError):
                    deep += [pixels] if (pixels := decode_pixels(*sample)).dtype != np.uint8 else []
            _known_levels[key] = measure_levels(deep)
        return _known_levels[key]


class ImageFrames(EncodedFrames):
    """One image file per frame. With `strict`, a JPEG whose coded data is broken counts as damaged."""

    def __init__(self, store: Store, files: FrameFiles, decoder: str = "opencv", *, strict: bool = True) -> None:
        self._store, self._files, self._decoder, self._strict = store, files, decoder, strict

    def __len__(self) -> int:
        return self._files.length

    def _read(self, index: int) -> tuple[bytes, Path]:
        key = self._files.key(range(len(self))[index])
        with reading(path := self._store.path(key), FrameError):
            return self._store.read(key), path


class StreamedVideo(Frames):
    """A video that is decoded in order. Indexing it decodes from the start."""

    def __init__(self, path: Path, rows: int | None) -> None:
        self._path, self._length = path, count_packets(path)
        if self._length != rows:  # only decoding tells for certain
            self._length = sum(1 for _ in read_video(path))
            check_count(path, self._length, rows)

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: int) -> Image:
        return next(islice(iter(self), range(len(self))[index], None))

    def __iter__(self) -> Iterator[Image]:
        count = 0
        with closing(read_video(self._path)) as video:
            for count, frame in enumerate(video, 1):
                if count <= self._length:
                    yield frame.image
        if count != self._length:
            raise FrameError(f"{self._path}: the video is damaged: {count} of its {self._length} frames decode.")


class UnpackedVideo(EncodedFrames):
    """A video's frames as JPEGs in the file `cache`, which is made on first use."""

    def __init__(self, video: Path, cache: Path, decoder: str = "opencv") -> None:
        self._video, self._cache, self._decoder = video, cache, decoder

    def __len__(self) -> int:
        return len(_unpack(self._video, self._cache).array("jpegs.ends", np.int64))

    def _read(self, index: int) -> tuple[bytes, str]:
        index = range(len(self))[index]
        if (data := _intact_frame(_unpack(self._video, self._cache), index)) is None:
            _unpack.cache_clear()
            data = _make_cache(self._video, self._cache, index).item("jpegs", index)
        return data, f"{self._video}, frame {index + 1}"


class RawVideo(Frames):
    """A video's decoded frames in the file `cache`, which is made on first use and which all processes share."""

    def __init__(self, video: Path, cache: Path) -> None:
        self._video, self._cache = video, cache

    def __len__(self) -> int:
        return len(_unpack_raw(self._video, self._cache).notes["sizes"])

    def __getitem__(self, index: int) -> Image:
        file, index = _unpack_raw(self._video, self._cache), range(len(self))[index]
        end, (height, width) = file.array("pixels.ends", np.int64)[index], file.notes["sizes"][index]
        return file.array("pixels", np.uint8)[end - 3 * height * width : end].reshape(height, width, 3)


@lru_cache(maxsize=256)  # each open file holds a file descriptor
def _unpack_raw(video: Path, path: Path) -> ArrayFile:
    with building(path):
        if cache := ArrayFile.open(path):
            return cache
        with ArrayFileWriter(path.parent) as writer:
            sizes = []
            for frame in read_video(video):
                writer.add_item("pixels", frame.image.tobytes())
                sizes.append(frame.image.shape[:2])
            writer.save(path, {"sizes": sizes})
        return ArrayFile(path)


@lru_cache(maxsize=64)  # each open file holds a file descriptor
def _unpack(video: Path, path: Path) -> ArrayFile:
    cache = ArrayFile.open(path)
    return cache if cache and _intact_frame(cache, 0) else _make_cache(video, path, 0)


def _make_cache(video: Path, path: Path, index: int) -> ArrayFile:
    """Unpack the video, unless another process has meanwhile made a file in which frame `index` is intact."""
    with building(path):
        if not ((cache := ArrayFile.open(path)) and _intact_frame(cache, index)):
            with ArrayFileWriter(path.parent) as writer:
                for frame in read_video(video):
                    writer.add_item("jpegs", data := encode_jpeg(frame.image))
                    writer.add("checksums", zlib.crc32(data).to_bytes(4, "little"))
                writer.save(path, {})
        return ArrayFile(path)


def _intact_frame(cache: ArrayFile, index: int) -> bytes | None:
    with suppress(IndexError, KeyError, ValueError):
        if zlib.crc32(data := cache.item("jpegs", index)) == cache.array("checksums", np.uint32)[index]:
            return data
    return None
