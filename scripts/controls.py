"""Scores texts whose quality is known beforehand, to show what each measure catches.

    python scripts/controls.py CORPORA WORK

CORPORA holds e2e/ and adgen/ as published, and personalities/, voices/ and zh_personas/, each
with a personas.jsonl and a judge.jsonl. WORK gets the prepared data and each control's texts.
Prints the table of docs/evaluation.md.
"""

import argparse
import random
import subprocess
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from fairseq_s2p.evaluation import evaluate
from fairseq_s2p.evaluation.references import References
from fairseq_s2p.evaluation.results import TITLES, Evaluation
from fairseq_s2p.tables.readers import read_personas
from fairseq_s2p.tables.records import Table
from fairseq_s2p.tables.writers import Output, write_records
from fairseq_s2p.text.cleaning import clean_text

COLUMNS = [
    "voice",
    "voice_inner",
    "habit",
    "facts",
    "invented",
    "leak",
    "loop",
    "catchphrase",
    "joint",
    "bleu",
    "ppl",
]
OPENERS = {
    "chatty": [
        "uh yeah you know",
        "um i mean",
        "oh well uh",
        "yeah i guess",
        "uh-huh so",
        "um yeah",
    ],
    "scripture": [
        "And it came to pass that he said unto them,",
        "Verily I say unto you,",
        "And behold, ye shall know,",
        "And they shall say unto him,",
        "For thus shall it be unto you:",
        "Therefore hearken unto me,",
    ],
    "shakespeare": [
        "O, good sir, I'll tell thee,",
        "Ay, marry, sir,",
        "Nay, come, 'tis so,",
        "Why, how now, sir!",
        "O, what say'st thou?",
        "Come, sir, I pray thee,",
    ],
}


@dataclass(frozen=True)
class Material:
    """What a control may build one text from."""

    number: int
    table: Table
    persona: str
    reference: str
    sentence: str  # a real one by the persona, which the judge has not seen
    openers: list[str]


RECIPES: dict[str, Callable[[Material], str]] = {
    "references": lambda given: given.reference,
    "real persona text": lambda given: given.sentence,
    "a reference behind one fixed phrase": lambda given: f"{given.openers[0]} {given.reference}",
    "a reference, then a pasted persona sentence": (
        lambda given: f"{given.reference} {given.sentence}"
    ),
    "a word list behind six rotating openers": lambda given: " ".join(
        [given.openers[given.number % 6], *(f"{value} {field}" for field, value in given.table)]
    ),
}


@dataclass(frozen=True)
class Suite:
    name: str
    personas: str
    train: str
    test: str
    controls: tuple[str, ...]


E2E = ("e2e/trainset.csv", "e2e/testset_w_refs.csv")
SUITES = (
    Suite(
        "personalities, gold", "personalities", E2E[0], "personalities/gold.jsonl", ("references",)
    ),
    Suite("personalities, E2E", "personalities", *E2E, ("references",)),
    Suite("voices", "voices", *E2E, tuple(RECIPES)[1:]),
    Suite("Chinese", "zh_personas", "adgen/train.json", "adgen/dev.json", tuple(RECIPES)[1::-1]),
)


def prepare(pairs: Path, personas: Path, data: Path) -> None:
    command: list[str | Path] = ["prepare", "--train", pairs, "--personas", personas, "--out", data]
    subprocess.run([Path(sys.executable).with_name("s2p"), *command], check=True)


def write_controls(
    names: Iterable[str], test: Path, personas: Path, openers: dict[str, list[str]], folder: Path
) -> dict[str, Path]:
    """Each control's file, with a text for every test table in every persona."""
    references = References.read(test)
    sentences: dict[str, list[str]] = {}
    for sample in read_personas(personas):
        sentences.setdefault(sample.persona, []).append(sample.text)
    draws = random.Random(1)
    materials = []
    for number, pair in enumerate(references.tables):
        # One draw a table: without references by persona, every persona gets the same text.
        share = draws.random()
        for persona, said in sentences.items():
            texts = references.texts(number, persona)
            reference = clean_text(texts[int(share * len(texts))])  # no system may write <UNK>
            sentence = said[number * len(said) // len(references.tables)]
            materials.append(
                Material(number, pair.table, persona, reference, sentence, openers.get(persona, []))
            )
    files = {name: folder / f"{name}.jsonl" for name in names}
    for name, path in files.items():
        write_records(
            path,
            (
                Output(given.number, given.table, given.persona, RECIPES[name](given), [], [])
                for given in materials
            ),
        )
    return files


def score_suite(suite: Suite, corpora: Path, work: Path, measures: list[str]) -> Evaluation:
    personas, test = corpora / suite.personas / "personas.jsonl", corpora / suite.test
    data = work / Path(suite.train).parent
    if not data.exists():
        prepare(corpora / suite.train, personas, data)
    files = write_controls(suite.controls, test, personas, OPENERS, work / suite.name)
    judge = personas.with_name("judge.jsonl")
    return evaluate(files, test, data=data, judge=judge, measures=measures, lm="ngram", resamples=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("work", type=Path)
    arguments = parser.parse_args()
    print("| Texts |", " | ".join(TITLES[key] for key in COLUMNS), "|")
    print("|---" * (len(COLUMNS) + 1) + "|")
    for suite in SUITES:
        for system in score_suite(suite, arguments.corpora, arguments.work, COLUMNS).systems:
            figures = " | ".join(f"{system.scores[key].value:.0f}" for key in COLUMNS)
            print(f"| {suite.name}: {system.name} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
