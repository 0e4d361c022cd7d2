"""The download code, against a server on loopback."""

import hashlib
import io
import subprocess
import sys
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from fairseq_s2p.errors import InputError
from fairseq_s2p.tables.readers import read_pairs, read_personas
from preprocess import e2e, hamlet, taobao, wikibio
from preprocess.sources import Published, download

ROOT = Path(__file__).parents[2]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        body = self.server.files.get(self.path)
        self.send_response(404 if body is None else 200)
        self.end_headers()
        self.wfile.write(body or b"")

    def log_message(self, *_):
        pass


class Mirror(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {}
        self.requests = []

    def publish(self, file, body):
        """Serve `body` under the file's name, and give the file the checksum of it."""
        self.files[f"/{file.name}"] = body
        algorithm = file.checksum.partition(":")[0]
        return replace(file, checksum=f"{algorithm}:{hashlib.new(algorithm, body).hexdigest()}")


@pytest.fixture
def mirror(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Mirror() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_rerun_uses_the_cache_unless_it_is_damaged(mirror, tmp_path):
    file = mirror.publish(Published(mirror.url, "a.txt", "sha256:"), b"mugs")
    path = download(file, None, tmp_path)
    assert download(file, None, tmp_path).read_bytes() == b"mugs"
    assert len(mirror.requests) == 1
    path.write_bytes(b"mu")
    assert download(file, f"{mirror.url}/a.txt", tmp_path).read_bytes() == b"mugs"
    assert mirror.requests == ["/a.txt", "/a.txt"]


@pytest.mark.parametrize(
    ("script", "text", "splits"),
    [
        (taobao, '{"content": "类型#碗", "summary": "BRAND的<UNK>碗"}', ["test", "train"]),
        (e2e, "mr,ref\n类型[碗],BRAND的<UNK>碗", ["test", "train", "valid"]),
    ],
)
def test_splits_are_downloaded_and_left_raw(mirror, monkeypatch, tmp_path, script, text, splits):
    files = {split: mirror.publish(file, text.encode()) for split, file in script.FILES.items()}
    monkeypatch.setattr(script, "FILES", files)
    script.main(tmp_path / "out", url=mirror.url, cache=tmp_path / "cache")
    assert sorted(path.stem for path in (tmp_path / "out").iterdir()) == splits
    for path in (tmp_path / "out").iterdir():
        [pair] = read_pairs(path)
        assert (pair.table, pair.text) == ((("类型", "碗"),), "BRAND的<UNK>碗")


def test_wikibio_is_downloaded_and_unpacked(mirror, monkeypatch, tmp_path):
    body = io.BytesIO()
    with zipfile.ZipFile(body, "w") as archive:
        for split in wikibio.SPLITS:
            for kind, text in {
                "box": "name_1:ada\n",
                "sent": f"{split}\nmore\n",
                "nb": "2",
            }.items():
                archive.writestr(f"wikipedia-biography-dataset/{split}/{split}.{kind}", text)
    monkeypatch.setattr(wikibio, "ARCHIVE", mirror.publish(wikibio.ARCHIVE, body.getvalue()))
    wikibio.main(tmp_path / "out", url=mirror.url, cache=tmp_path / "cache")
    texts = {path.stem: next(read_pairs(path)).text for path in (tmp_path / "out").iterdir()}
    assert texts == {"train": "train", "valid": "valid", "test": "test"}


def test_hamlet_is_downloaded(mirror, monkeypatch, tmp_path):
    body = b"<PLAY><SPEECH><SPEAKER>ADA</SPEAKER><LINE>Good day.</LINE></SPEECH></PLAY>"
    monkeypatch.setattr(hamlet, "PLAY", mirror.publish(hamlet.PLAY, body))
    hamlet.main(tmp_path, url=mirror.url, cache=tmp_path / "cache")
    assert [sample.text for sample in read_personas(tmp_path / "personas.jsonl")] == ["Good day."]


def test_a_mistyped_address_is_an_input_error(tmp_path):
    with pytest.raises(InputError, match="--source"):
        download(hamlet.PLAY, "a mirror", tmp_path)


@pytest.mark.parametrize(
    ("script", "served", "cause"),
    [
        ("taobao", "/train.json", "its checksum is not md5:"),
        ("wikibio", "/wikipedia-biography-dataset.zip", "its checksum is not sha256:"),
        ("e2e", "/other", "404"),
        ("hamlet", "/other", "404"),
    ],
)
def test_a_failed_download_says_what_to_do(mirror, tmp_path, script, served, cause):
    mirror.files[served] = b"something else"
    options = ["--url", mirror.url, "--out", tmp_path / "out", "--cache", tmp_path / "cache"]
    result = subprocess.run(
        [sys.executable, "-m", f"preprocess.{script}", *options],
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1
    assert cause in result.stderr
    assert "--source PATH" in result.stderr
    assert "Traceback" not in result.stderr
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
