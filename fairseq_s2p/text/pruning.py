"""Cuts a pretrained tokenizer down to the pieces that a corpus is likely to need.

The output softmax is a large share of a BART's cost, and a corpus uses few of its pieces.
"""

import json
import math
import string
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from tokenizers import Regex, Tokenizer, models, pre_tokenizers

from fairseq_s2p.errors import InputError
from fairseq_s2p.text.language import HAN, Language
from fairseq_s2p.text.pretrained_subwords import (
    BYTE_OF_SYMBOL,
    CONTINUES,
    RESERVED,
    PretrainedSubwords,
)
from fairseq_s2p.text.subwords import FIRST_PIECE, UNK, prefix_of

# Kept whether or not the corpus uses them, for the values that it lacks.
COMMON_MERGES = 8_000
KEYBOARD = string.ascii_letters + string.digits + string.punctuation + " "
# Byte-level symbols for other bytes are letters too, so only ASCII may change its case.
_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_SPACE = "Ġ"


class Pruned(NamedTuple):
    subwords: PretrainedSubwords
    # For each id of a piece that the pretrained model has too, its id there.
    kept: dict[int, int]
    # For each id of a new piece that is like one of the model's, as "A" is like "a", that one's id.
    alike: dict[int, int]


def prune(
    original: Tokenizer, texts: Sequence[str], language: Language, lower_case: bool
) -> Pruned:
    """Any text can still be written, and `texts` in the pieces that the model knows."""
    texts = [prefix_of(language) + text for text in texts]
    saved = json.loads(original.to_str())
    model, vocabulary = saved["model"], saved["model"]["vocab"]
    if model["type"] == "WordPiece":
        if language != "zh":
            raise InputError("its BERT tokenizer suits Chinese, and these texts are not Chinese")
        tokenizer = _prune_word_pieces(vocabulary, texts)
    elif model["type"] == "BPE" and BYTE_OF_SYMBOL.keys() <= vocabulary.keys():
        if lower_case:
            vocabulary = _folded(vocabulary)
            tokenizer = _prune_folded(vocabulary, model["vocab"], texts)
        else:
            tokenizer = _prune_merges(model, texts)
    else:
        raise InputError("its tokenizer is neither byte-level BPE nor BERT's WordPiece")
    kept, alike = {}, {}
    for token, id_ in tokenizer.get_vocab().items():
        if token in RESERVED:
            continue
        if token in vocabulary:
            kept[id_] = vocabulary[token]
        elif token.lower() in vocabulary:
            alike[id_] = vocabulary[token.lower()]
    return Pruned(PretrainedSubwords(tokenizer.to_str().encode(), language), kept, alike)


def _prune_merges(model: dict[str, Any], texts: Sequence[str]) -> Tokenizer:
    """A piece keeps the pieces that it is merged from, so that it is still reached."""
    parts = {left + right: (left, right) for left, right in model["merges"]}
    whole = _byte_level(model["vocab"], list(parts.values()))
    wanted = {*list(parts)[:COMMON_MERGES], *_used_tokens(whole, texts)}
    for piece in reversed(parts):
        if piece in wanted:
            wanted.update(parts[piece])
    merged = [piece for piece in parts if piece in wanted]
    return _byte_level(_numbered([*_single_bytes(), *merged]), [parts[p] for p in merged])


def _folded(vocabulary: dict[str, int]) -> dict[str, int]:
    """Each piece in lower case, with the id of its commonest form, which is the lowest.

    A cased model knows Nebraska and November, and would read ne-braska and no-ve-mber.
    """
    by_rarity = sorted(vocabulary.items(), key=lambda item: -item[1])
    folded = {piece.translate(_LOWER): id_ for piece, id_ in by_rarity if piece not in RESERVED}
    return folded | {symbol: vocabulary[symbol] for symbol in BYTE_OF_SYMBOL}


def _prune_folded(folded: dict[str, int], cased: dict[str, int], texts: Sequence[str]) -> Tokenizer:
    """Names stay whether or not the corpus uses them, since new tables bring new ones."""

    def likeliest_pieces(pieces: Iterable[str]) -> Tokenizer:
        # By Zipf's law, a piece's probability is about a tenth of 1 / its rank.
        scores = {p: -math.log(10 * (1 + folded.get(p, 0))) for p in [*_single_bytes(), *pieces]}
        return _in_bytes(models.Unigram(list(scores.items()), UNK))

    used = _used_tokens(likeliest_pieces(folded), texts)
    return likeliest_pieces(
        piece
        for piece, id_ in folded.items()
        if piece in used or id_ < COMMON_MERGES or (piece[0] == _SPACE and cased.get(piece) != id_)
    )


def _single_bytes() -> list[str]:
    """A keyboard character is a piece like any other. To the search, the rest are half letters."""
    reserved, characters = list(RESERVED), []
    for symbol, byte in BYTE_OF_SYMBOL.items():
        if chr(byte) in KEYBOARD:
            characters.append(symbol)
        else:
            reserved[FIRST_PIECE + byte] = symbol
    return [*reserved, *characters]


def _prune_word_pieces(vocabulary: dict[str, int], texts: Sequence[str]) -> Tokenizer:
    """BERT's tokenizer drops spaces, case and unknown characters, so these become pieces."""
    characters = sorted({*KEYBOARD, *(c for text in texts for c in text if c.isprintable())})
    added = [*characters, *(CONTINUES + character for character in characters)]
    used = _used_tokens(_word_piece([*RESERVED, *vocabulary, *added]), texts)
    used.update(CONTINUES + character for character in string.ascii_letters + string.digits)
    return _word_piece(
        RESERVED
        + [
            token
            for token in [*vocabulary, *added]
            if token in used or (len(token) == 1 and token.isprintable())
        ]
    )


def _byte_level(vocabulary: dict[str, int], merges: list[tuple[str, str]]) -> Tokenizer:
    return _in_bytes(models.BPE(vocabulary, merges))


def _in_bytes(model: models.Model) -> Tokenizer:
    tokenizer = Tokenizer(model)
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    return tokenizer


def _word_piece(tokens: Sequence[str]) -> Tokenizer:
    tokenizer = Tokenizer(models.WordPiece(_numbered(tokens), unk_token=RESERVED[UNK]))
    stands_alone = Regex(rf"[{HAN}]|[^\p{{L}}\p{{N}}]")
    tokenizer.pre_tokenizer = pre_tokenizers.Split(stands_alone, "isolated")
    return tokenizer


def _numbered(tokens: Sequence[str]) -> dict[str, int]:
    return {token: id_ for id_, token in enumerate(dict.fromkeys(tokens))}


def _used_tokens(tokenizer: Tokenizer, texts: Sequence[str]) -> set[str]:
    return {token for text in dict.fromkeys(texts) for token in tokenizer.encode(text).tokens}
