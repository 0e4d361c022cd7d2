"""A pretrained model's tokenizer, with the ids, piece names and losslessness of our own."""

import re
from collections.abc import Iterable

from tokenizers import Tokenizer, models

from fairseq_s2p.text.language import Language
from fairseq_s2p.text.subwords import BYTES, FIRST_PIECE, MARKERS, SPACE, UNK, Subwords, prefix_of

CONTINUES = "##"
RESERVED = ["<s>", "<pad>", "</s>", "<unk>", *MARKERS, *(f"<0x{b:02X}>" for b in range(BYTES))]

# Byte-level BPE writes a visible Latin-1 byte as itself, and the others from U+0100 on.
_VISIBLE = [byte for byte in range(BYTES) if chr(byte).isprintable() and byte != ord(" ")]
_HIDDEN = [byte for byte in range(BYTES) if byte not in _VISIBLE]
BYTE_OF_SYMBOL = {chr(byte): byte for byte in _VISIBLE} | {
    chr(BYTES + place): byte for place, byte in enumerate(_HIDDEN)
}
_UNWRITABLE = re.compile(rf"[^\S ]|[{SPACE}\udc80-\udcff]")


class PretrainedSubwords(Subwords):
    """`model` is a tokenizer.json from `pruning`: byte-level pieces, or WordPiece."""

    def __init__(self, model: bytes, language: Language) -> None:
        self.model = model
        self.prefix = prefix_of(language)
        self._tokenizer = Tokenizer.from_buffer(model)
        ids = self._tokenizer.get_vocab()
        tokens = sorted(ids, key=ids.__getitem__)[len(RESERVED) :]
        if isinstance(self._tokenizer.model, models.WordPiece):
            spelled = [token.removeprefix(CONTINUES).encode() for token in tokens]
            names = [token.encode() for token in tokens]
        else:
            names = spelled = [bytes(map(BYTE_OF_SYMBOL.__getitem__, token)) for token in tokens]
        self._bytes = [b""] * FIRST_PIECE + [bytes([byte]) for byte in range(BYTES)] + spelled
        self.pieces = [*RESERVED, *map(_piece_name, names)]

    def decode(self, ids: Iterable[int]) -> str:
        text = b"".join([self._bytes[id_] for id_ in ids]).decode(errors="replace")
        return text.removeprefix(self.prefix)

    def _encode_part(self, text: str) -> list[int]:
        encoding = self._tokenizer.encode(text)
        ids = []
        for id_, (start, end) in zip(encoding.ids, encoding.offsets, strict=True):
            ids += [FIRST_PIECE + b for b in text[start:end].encode()] if id_ == UNK else [id_]
        return ids


def _piece_name(piece: bytes) -> str:
    """As sentencepiece would name it: ▁ for a space, and <0xC3> for a byte that is no letter."""

    def as_bytes(match: re.Match[str]) -> str:
        return "".join(RESERVED[FIRST_PIECE + b] for b in match[0].encode(errors="surrogateescape"))

    return _UNWRITABLE.sub(as_bytes, piece.decode(errors="surrogateescape")).replace(" ", SPACE)
