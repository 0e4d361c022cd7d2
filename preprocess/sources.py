"""A corpus's files: downloaded and checked, or found where the user keeps them."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import pooch

from fairseq_s2p.errors import InputError


@dataclass(frozen=True)
class Published:
    """A file in the web folder `folder_url`. `checksum` is "sha256:..." or "md5:..."."""

    folder_url: str
    name: str
    checksum: str


def download(file: Published, url: str | None, cache: Path | None) -> Path:
    """The checked file, from the cache if it is there. `url` is a mirror of its folder."""
    address = url or file.folder_url
    if not address.endswith(f"/{file.name}"):
        address = f"{address.rstrip('/')}/{file.name}"
    digest = file.checksum.partition(":")[2]
    try:
        return Path(
            pooch.retrieve(
                address,
                file.checksum,
                fname=f"{digest[:12]}-{file.name}",
                path=cache or pooch.os_cache("fairseq_s2p"),
                progressbar=sys.stderr.isatty(),
            )
        )
    except (OSError, ValueError) as error:
        # pooch has no exception of its own for a wrong checksum.
        is_other_file = "does not match the known hash" in str(error)
        cause = f"its checksum is not {file.checksum}" if is_other_file else error
        raise InputError(
            f"could not download {address}: {cause}\n"
            f"Pass a local copy of {file.name} with --source PATH, or a mirror with --url URL."
        ) from None


def check_source(source: Path, url: str | None) -> None:
    if url:
        raise InputError("give --source or --url, not both")
    if not source.exists():
        raise InputError(f"{source}: no such file or folder")


def find_file(source: Path, *names: str) -> Path:
    """`source` if it is a file, or else the first of `names` that it holds."""
    if not source.is_dir():
        return source
    for name in names:
        if (source / name).is_file():
            return source / name
    raise InputError(f"{source}: the folder has no {' or '.join(names)}")


def split_files(
    files: Mapping[str, Published], source: Path | None, url: str | None, cache: Path | None
) -> dict[str, Path]:
    """Each split's file. One local file is the split that its name says, or else "train"."""
    if source is None:
        return {split: download(file, url, cache) for split, file in files.items()}
    check_source(source, url)
    if source.is_dir():
        return {split: find_file(source, file.name) for split, file in files.items()}
    splits = {file.name: split for split, file in files.items()}
    return {splits.get(source.name, "train"): source}
