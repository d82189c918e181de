"""Opening a dataset by its name or its folder."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from ..config.paths import data_dir, local_file
from ..io.images import check_decoder
from ..utils.errors import InputError, closest
from .catalogue import ALIASES, BENCHMARKS, TRAINING, KnownDataset, known_dataset, plugin_names
from .direct import DirectDataset
from .lmdb_store import DATA_FILE, LmdbStore
from .reader import Reader
from .readers.folder import GROUND_TRUTH, OwnFolder
from .sequence import Dataset
from .stores import FolderStore, Store

if TYPE_CHECKING:
    from ..config.schema import DataConfig

Split = Literal["train", "val", "test"]
SYNTHETIC_TRAINING: dict[str, Split] = {"SYNTHETIC": "train", "SYNTHETIC_VAL": "val"}
SYNTHETIC_TESTS: dict[str, Split] = {"synthetic": "test", "synthetic_val": "val"}
COLLAGE = "COLLAGE"
GENERATED_TRAINING = (*SYNTHETIC_TRAINING, COLLAGE)
TRAIN_NAMES = (*TRAINING, *GENERATED_TRAINING)
TEST_NAMES = (*BENCHMARKS, *SYNTHETIC_TESTS)

_ADVICE = (
    "Set --data_dir, or give each dataset's folder in {file} (`patt local-file` writes one, "
    "also from OSTrack's local.py files). "
    "To try PATT without any download, run `make quickstart`."
)


class MissingDataset(InputError):
    """None of the dataset is where it was looked for."""

    def __str__(self) -> str:
        return "\n".join([*self.args, _ADVICE.format(file=local_file())])


def open_test_dataset(name_or_folder: str | Path) -> Dataset:
    """Open a benchmark, generated clips or a user's folder. No frame is read until `sequence.frames` is used."""
    if isinstance(name_or_folder, str) and (name := name_or_folder.lower()) in SYNTHETIC_TESTS:
        return _generated(name)
    return DirectDataset(*find_test_reader(name_or_folder))


def open_train_datasets(
    names: Iterable[str | Path], data: DataConfig | None = None, *, use_lmdb: bool = False
) -> list[Dataset]:
    """Open datasets for fast random access, with a config's DATA section. All are looked for before any is indexed."""
    from .index import IndexedDataset  # here, so that scoring does not wait for its imports

    check_decoder(decoder := data.DECODER if data else "opencv")
    raw_video = data is not None and data.VIDEO_CACHE == "raw"
    return [
        IndexedDataset(name, reader, decoder, raw_video=raw_video) if reader else _generated(name, data)
        for name, reader in find_train_readers(names, use_lmdb=use_lmdb)
    ]


def find_train_readers(
    names: Iterable[str | Path], *, use_lmdb: bool, problems: Iterable[InputError] = ()
) -> list[tuple[str, Reader | None]]:
    """Find each dataset's reader, or None for a generated one. All failures join `problems` in one InputError."""
    found: list[tuple[str, Reader | None]] = []
    problems = list(problems)
    for name in names:
        try:
            generated = _match(name, GENERATED_TRAINING)
            found.append((generated, None) if generated else find_train_reader(name, use_lmdb=use_lmdb))
        except InputError as error:
            problems.append(error)
    if problems:
        kind = MissingDataset if any(isinstance(problem, MissingDataset) for problem in problems) else InputError
        raise kind("\n".join(problem.args[0] for problem in problems))
    return found


def benchmark_name(name_or_folder: str | Path) -> str | None:
    """Return the benchmark that a name means, in any letter case and with or without `_lmdb`."""
    if not isinstance(name_or_folder, str):
        return None
    name = name_or_folder.lower().removesuffix("_lmdb")
    return _match(ALIASES.get(name, name), BENCHMARKS) or _match(name, plugin_names())


def find_reader(name_or_folder: str, *, use_lmdb: bool = False) -> tuple[str, Reader]:
    """Find any dataset on disk. Letter case tells `LASOT`, the training set, from `lasot`, the benchmark."""
    if name_or_folder not in TRAINING and (name := benchmark_name(name_or_folder)):
        return find_test_reader(f"{name}_lmdb" if use_lmdb else name_or_folder)
    if _match(name_or_folder, GENERATED_TRAINING):
        raise InputError(f"{name_or_folder} is rendered on demand and has no files. `patt generate` writes clips.")
    return find_train_reader(name_or_folder, use_lmdb=use_lmdb, known=[*TRAINING, *BENCHMARKS])


def find_test_reader(name_or_folder: str | Path) -> tuple[str, Reader]:
    if name := benchmark_name(name_or_folder):
        packed = str(name_or_folder).lower().endswith("_lmdb")
        return name, _first_present(name, known_dataset(name, BENCHMARKS), lmdb=packed, folders=not packed)
    return _own_folder(name_or_folder, TEST_NAMES, use_lmdb=False)


def find_train_reader(
    name_or_folder: str | Path, *, use_lmdb: bool = False, known: Iterable[str] = TRAIN_NAMES
) -> tuple[str, Reader]:
    if name := _match(name_or_folder, TRAINING) or _match(name_or_folder, plugin_names()):
        entry = known_dataset(name, TRAINING)
        return name, _first_present(name, entry, lmdb=use_lmdb, folders=not use_lmdb or entry.lmdb_optional)
    return _own_folder(name_or_folder, known, use_lmdb=use_lmdb)


def _match(name: str | Path, known: Iterable[str]) -> str | None:
    """Return the known name that `name` spells, in any letter case. A Path is always a folder."""
    return next((key for key in known if isinstance(name, str) and key.lower() == name.lower()), None)


def _first_present(name: str, entry: KnownDataset, *, lmdb: bool, folders: bool) -> Reader:
    stores: list[Store] = [entry.lmdb()] if lmdb else []
    stores += map(FolderStore, entry.folders() if folders else [])
    for store in stores:
        for make in entry.readers:
            if (reader := make(store)).present():
                return reader
    places = [store.path() for store in stores]
    places = [place for place in places if place.is_dir() or place.parent not in places]
    advice = f", and make the store with `patt pack-lmdb {name}`" if lmdb else ""
    raise MissingDataset(
        f"{name} is missing: found none of its sequences ({entry.download.example}) in "
        f"{' or '.join(map(str, places))}. Get it from {entry.download.url}{advice}."
    )


def _own_folder(name_or_folder: str | Path, known: Iterable[str], *, use_lmdb: bool) -> tuple[str, Reader]:
    given = Path(name_or_folder).expanduser()
    # Not resolve(): a link keeps its own name, which names the results.
    places = dict.fromkeys(Path(os.path.normpath(base / given)) for base in (Path.cwd(), data_dir()))
    folder = next((place for place in places if place.is_dir()), None) if str(name_or_folder) else None
    if folder is None:
        known = [*known, *plugin_names()]
        raise MissingDataset(
            f"{str(name_or_folder)!r} is not a known dataset, and there is no folder {' or '.join(map(str, places))}."
            f"{closest(str(name_or_folder), known)} The known names are {', '.join(known)}."
        )
    packed = folder.with_name(f"{folder.name}_lmdb") if use_lmdb and folder.name else folder
    root = next((place for place in (packed, folder) if (place / DATA_FILE).is_file()), None)
    reader = OwnFolder(LmdbStore(root) if root else FolderStore(folder))
    if not reader.present():
        raise InputError(
            f"{folder}: holds no sequence: neither it nor a folder in it has a {' or '.join(GROUND_TRUTH)}. "
            "For a benchmark in its official layout, give its name and --data_dir instead."
        )
    return folder.name, reader


def _generated(name: str, data: DataConfig | None = None) -> Dataset:
    from .collage import CollageDataset
    from .synthetic import SyntheticDataset

    if name == COLLAGE:
        return CollageDataset(data.COLLAGE if data else None)
    return SyntheticDataset((SYNTHETIC_TRAINING | SYNTHETIC_TESTS)[name], data.SYNTHETIC if data else None, name=name)
