"""WikiBio (Lebret et al. 2016) as train.jsonl, valid.jsonl and test.jsonl."""

import shutil
import sys
import tempfile
import zipfile
import zlib
from pathlib import Path, PurePosixPath

if not __package__:  # run as a file
    sys.path[0] = str(Path(__file__).resolve().parents[1])

from fairseq_s2p.errors import InputError
from preprocess.command import Cache, Out, Source, Url, run, write_splits
from preprocess.sources import Published, check_source, download

ARCHIVE = Published(
    "https://huggingface.co/datasets/wiki_bio/resolve/main/data",
    "wikipedia-biography-dataset.zip",
    "sha256:0de0fef4cc6c9182138939134b81b6ac33ffbc989b6d23a2d9ef1e50c49b8032",
)
SPLITS = ("train", "valid", "test")
# Where a folder may keep a split's infoboxes, the preferred place first.
PLACES = ("{0}.box", "{0}/{0}.box", "wikipedia-biography-dataset/{0}/{0}.box")


def main(out: Out, source: Source = None, url: Url = None, cache: Cache = None) -> None:
    """Write WikiBio as train.jsonl, valid.jsonl and test.jsonl: infoboxes and first sentences.

    The source is the published zip, its unpacked folder, a folder of .box and .summary files,
    or one .box file.
    """
    if source is None:
        source = download(ARCHIVE, url, cache)
    else:
        check_source(source, url)
    if source.suffix == ".box":
        write_splits(out, {source.stem if source.stem in SPLITS else "train": source})
    elif source.is_dir() and (boxes := find_boxes(source)):
        write_splits(out, boxes)
    elif source.is_dir() and not (source / ARCHIVE.name).is_file():
        raise InputError(f"{source}: the folder lacks train.box, valid.box or test.box")
    else:
        write_archive(source / ARCHIVE.name if source.is_dir() else source, out)


def find_boxes(folder: Path) -> dict[str, Path] | None:
    for place in PLACES:
        boxes = {split: folder / place.format(split) for split in SPLITS}
        if all(box.is_file() for box in boxes.values()):
            return boxes
    return None


def write_archive(path: Path, out: Path) -> None:
    # Unpacked beside the output, because the system's temporary folder may be held in memory.
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".wikibio.", dir=out) as folder:
        unpack(path, Path(folder))
        if not (boxes := find_boxes(Path(folder))):
            raise InputError(f"{path}: the archive lacks train.box, valid.box or test.box")
        write_splits(out, boxes)


def unpack(path: Path, folder: Path) -> None:
    """Copy the files that are read into `folder`, without the archive's own folders."""
    wanted = {f"{split}.{kind}" for split in SPLITS for kind in ("box", "sent", "nb", "summary")}
    try:
        with zipfile.ZipFile(path) as archive:
            for member in archive.namelist():
                if (name := PurePosixPath(member).name) in wanted:
                    with archive.open(member) as packed, (folder / name).open("wb") as unpacked:
                        shutil.copyfileobj(packed, unpacked)
    except (zipfile.BadZipFile, zlib.error):
        raise InputError(f"{path}: this is not a zip archive, or it is damaged") from None


if __name__ == "__main__":
    run(main)
