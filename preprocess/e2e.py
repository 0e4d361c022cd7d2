"""E2E (Novikova et al. 2017) as train.jsonl, valid.jsonl and test.jsonl."""

import sys
from pathlib import Path

if not __package__:  # run as a file
    sys.path[0] = str(Path(__file__).resolve().parents[1])

from preprocess.command import Cache, Out, Source, Url, run, write_splits
from preprocess.sources import Published, split_files

FOLDER_URL = "https://raw.githubusercontent.com/tuetschek/e2e-dataset/master"
FILES = {
    "train": Published(
        FOLDER_URL,
        "trainset.csv",
        "sha256:f27d48df45815288ab15619d47a79028c300fbb7f42e373668aba0b98c1d57c6",
    ),
    "valid": Published(
        FOLDER_URL,
        "devset.csv",
        "sha256:fc26b78cdb849c80545f513b223d1e051138b43882eeb79e3eb153e689c864f9",
    ),
    "test": Published(
        FOLDER_URL,
        "testset_w_refs.csv",
        "sha256:edc8db685e39bb9824d5bd70c18b1c9b0412d14b527aa960e2d1c8251ee15ccd",
    ),
}


def main(out: Out, source: Source = None, url: Url = None, cache: Cache = None) -> None:
    """Write E2E as train.jsonl, valid.jsonl and test.jsonl, with one row a reference."""
    write_splits(out, split_files(FILES, source, url, cache))


if __name__ == "__main__":
    run(main)
