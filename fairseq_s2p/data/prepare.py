"""`s2p prepare`: the user's files in, a directory for fairseq out."""

import logging
import random
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import torch

from fairseq_s2p.data.bart import Bart
from fairseq_s2p.data.binarize import Row, pair_row, write_dictionaries, write_split
from fairseq_s2p.data.codec import TableCodec
from fairseq_s2p.data.corpus import Aligner, hold_out_tables, survey, with_texts
from fairseq_s2p.data.manifest import (
    FACTS_FILE,
    HELD_OUT_FILE,
    PLAIN_FILE,
    PRETRAINED_FILE,
    TOKENIZER_FILE,
    VOICES_FILE,
    Manifest,
    check_replaceable,
)
from fairseq_s2p.data.persona_file import load_personas
from fairseq_s2p.data.profiles import attribute_codes, sample_ids
from fairseq_s2p.data.training_rows import training_rows
from fairseq_s2p.errors import InputError, located
from fairseq_s2p.progress import track
from fairseq_s2p.tables.columns import NO_FLAGS, Columns
from fairseq_s2p.tables.files import staged
from fairseq_s2p.tables.readers import lone_cells, read_pairs
from fairseq_s2p.tables.records import Pair, PersonaSample
from fairseq_s2p.tables.splitting import Splitter
from fairseq_s2p.tables.writers import write_records
from fairseq_s2p.text.cleaning import clean_text
from fairseq_s2p.text.facts import FactMatcher
from fairseq_s2p.text.language import Language, detect_language, is_lower_case, is_tokenized
from fairseq_s2p.text.subwords import EOS, Subwords
from fairseq_s2p.voice.repertoire import save_repertoires
from fairseq_s2p.voice.triples import VoicedTriple, make_triples

logger = logging.getLogger(__name__)

PLAIN_PAIRS = 20_000


def prepare(
    train: Path,
    personas: Path,
    out: Path,
    valid: Path | None = None,
    test: Path | None = None,
    *,
    language: Language | None = None,
    pretrained: str | None = None,
    columns: Columns = NO_FLAGS,
    persona_column: str | None = None,
    sample_column: str | None = None,
    seed: int = 1,
    overwrite: bool = False,
) -> Manifest:
    """Reads the training file twice, as a stream. `out` appears whole or not at all."""
    check_replaceable(out, overwrite)
    rng = random.Random(seed)
    samples, held_out_samples = load_personas(personas, rng, persona_column, sample_column)
    columns = replace(columns, splitter=Splitter(lone_cells(train, columns)))
    # The other files need not have every column that a flag names.
    lenient = replace(columns, must_exist=False)
    for path in filter(None, (valid, test)):
        next(read_pairs(path, lenient))  # a wrong path fails now, not after the long work
    bart = None if pretrained is None else Bart(pretrained)
    found = survey(train, track(read_pairs(train, columns), "Reading"), rng)
    held_out = set() if valid else hold_out_tables(train, found.sample, rng)

    def is_held_out(pair: Pair) -> bool:
        return bool(held_out) and frozenset(pair.table) in held_out

    sample = [pair for pair in found.sample if not is_held_out(pair)]
    rng.shuffle(sample)
    texts = [pair.text for pair in sample]
    language = language or detect_language(texts)
    matcher = FactMatcher.learn(sample, language)
    aligner = Aligner(matcher, sample)
    aligned = [
        replace(pair, table=table)
        for pair in sample[:PLAIN_PAIRS]
        if (table := aligner.table_for(pair))
    ]
    triples, repertoires = make_triples(aligned, samples, matcher, rng)
    lines = _tokenizer_lines(sample, samples, triples)
    if bart:
        subwords, weights = bart.fit(lines, language, is_lower_case(texts), seed)
    else:
        subwords = Subwords.train(lines, language, len(found.sample) / found.pairs)
    codec = TableCodec(subwords, matcher, found.fields)
    validation_pairs: list[Pair] = []

    def training_pairs() -> Iterator[Pair]:
        for pair in track(with_texts(read_pairs(train, columns)), "Binarizing", found.pairs):
            if is_held_out(pair):
                validation_pairs.append(pair)
            else:
                yield pair

    with staged(out) as directory:
        directory.mkdir()
        rows = {
            "train": training_rows(codec, aligner, training_pairs(), found.pairs),
            "valid": _reference_rows(
                codec, with_texts(read_pairs(valid, lenient)) if valid else validation_pairs
            ),
            "persona": _persona_rows(subwords, samples),
            "voiced": _voiced_rows(codec, triples, list(samples)),
        }
        if test:
            rows["test"] = _reference_rows(codec, read_pairs(test, lenient))
        splits = {name: write_split(directory, name, rows[name], len(subwords)) for name in rows}
        if not splits["valid"].rows:
            raise InputError(f"{valid}: no row has a text to validate against")
        manifest = Manifest(
            language, is_tokenized(texts), list(samples), found.fields, len(subwords), splits
        )
        if bart:
            manifest = replace(manifest, pretrained=bart.description)
            torch.save(weights, directory / PRETRAINED_FILE)
        manifest.save(directory)
        write_dictionaries(directory, subwords)
        (directory / TOKENIZER_FILE).write_bytes(subwords.model)
        matcher.save(directory / FACTS_FILE)
        save_repertoires(directory / VOICES_FILE, repertoires)
        write_records(directory / HELD_OUT_FILE, held_out_samples)
        write_records(directory / PLAIN_FILE, sample[:PLAIN_PAIRS])
    if dropped := found.pairs - splits["train"].rows - len(validation_pairs):
        logger.info(f"{train}: left out {dropped:,} texts that state what their table lacks")
    return manifest


def _tokenizer_lines(
    pairs: list[Pair], samples: Mapping[str, list[PersonaSample]], triples: list[VoicedTriple]
) -> list[str]:
    cells = [part for pair in pairs[:5_000] for cell in pair.table for part in cell]
    sentences = [sample.text for persona in samples.values() for sample in persona[:2_000]]
    voiced = [triple.text for triple in triples[:: len(triples) // 2_000 + 1]]
    return [*(pair.text for pair in pairs), *cells, *sentences, *voiced]


def _reference_rows(codec: TableCodec, pairs: Iterable[Pair]) -> Iterator[Row]:
    for pair in pairs:
        with located(pair.where):
            row = pair_row(codec, pair.table, clean_text(pair.text))
        yield {"table": row["table"], "text": row["text"] if pair.text else [EOS]}


def _persona_rows(subwords: Subwords, samples: Mapping[str, list[PersonaSample]]) -> Iterator[Row]:
    for label, persona in enumerate(samples.values(), 1):
        for sample in persona:
            profile = [label, *attribute_codes(sample.sex, sample.age)]
            yield {"text": sample_ids(subwords, sample.text), "profile": profile}


def _voiced_rows(codec: TableCodec, triples: list[VoicedTriple], names: list[str]) -> Iterator[Row]:
    for triple in triples:
        try:
            row = pair_row(codec, triple.table, triple.text, triple.habits)
        except InputError:  # the habits took it past the length limit
            continue
        yield row | {"profile": [1 + names.index(triple.persona), 0, 0]}
