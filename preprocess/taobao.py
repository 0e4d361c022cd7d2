"""Taobao Advertising (AdvertiseGen, Shao et al. 2019) as train.jsonl and test.jsonl."""

import sys
from pathlib import Path

if not __package__:  # run as a file
    sys.path[0] = str(Path(__file__).resolve().parents[1])

from preprocess.command import Cache, Out, Source, Url, run, write_splits
from preprocess.sources import Published, split_files

FOLDER_URL = "https://bj.bcebos.com/paddlenlp/datasets/AdvertiseGen"
FILES = {
    "train": Published(FOLDER_URL, "train.json", "md5:c0cc79f912099faa6175d28d3ddafafe"),
    "test": Published(FOLDER_URL, "dev.json", "md5:5fda84828628a9722da5436485601df3"),
}


def main(out: Out, source: Source = None, url: Url = None, cache: Cache = None) -> None:
    """Write Taobao Advertising as train.jsonl and test.jsonl (the published dev.json).

    The texts keep their <UNK> and BRAND, which `s2p prepare` removes.
    """
    write_splits(out, split_files(FILES, source, url, cache))


if __name__ == "__main__":
    run(main)
