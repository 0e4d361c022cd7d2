"""The first half of the paper's human study: a blind A/B sheet, and the key that unblinds it."""

import hashlib
import json
import random
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from fairseq_s2p.errors import InputError
from fairseq_s2p.evaluation.alignment import File, Segment, read_systems
from fairseq_s2p.evaluation.references import References
from fairseq_s2p.evaluation.sheets import check_suffix, write_sheet
from fairseq_s2p.tables.files import staged
from fairseq_s2p.tables.readers import read_personas
from fairseq_s2p.tables.records import PLAIN

KEY_FORMAT = 1
SAMPLES_SHOWN = 3
CHOICES = ("A", "B", "tie")
SAMPLES_COLUMN = "how the persona talks"
WIDTHS = {
    "case": 18,
    "table": 32,
    "persona": 16,
    SAMPLES_COLUMN: 45,
    "text A": 45,
    "text B": 45,
    "better (A, B or tie)": 20,
}
INSTRUCTIONS = (
    "Each row has a table, a persona and two texts that were written from the table.",
    "Choose the text that sounds more like the persona while it keeps to the table's facts.",
    "Write A, B or tie in the last column of every row. Work alone; change nothing else.",
)


class Case(NamedTuple):
    ours: Segment
    rival: str
    rival_text: str
    our_side: str


def export_sheet(
    outputs: Sequence[File] | Mapping[str, File],
    references: File,
    sheet: File,
    *,
    key: File | None = None,
    samples: File | None = None,
    persona: str | None = None,
    cases: int = 200,
    seed: int = 1,
    overwrite: bool = False,
) -> tuple[int, Path]:
    """Set the first system against each of the others on the same `cases` cases.

    Returns the number of rows and the key's path. Raters must not see the key.
    """
    sheet = Path(sheet)
    key = Path(key) if key else sheet.with_suffix(".key.json")
    check_suffix(sheet)
    if key.resolve() == sheet.resolve():
        raise InputError(f"{key}: the key and the sheet must be two files")
    for path in (sheet, key):
        if path.exists() and not overwrite:  # it may hold a rater's work
            raise InputError(f"{path} exists; choose another name, or pass --overwrite")
    if cases < 1:
        raise InputError(f"the number of cases must be 1 or more, not {cases}")
    systems = read_systems(outputs, References.read(Path(references)), persona)
    if len(systems) < 2:
        raise InputError("a comparison needs the outputs of two systems or more")
    draws = random.Random(seed)
    drawn = _draw_cases(systems, cases, draws)
    sayings: dict[str | None, list[str]] = {}
    for sample in read_personas(Path(samples)) if samples else []:
        sayings.setdefault(sample.persona, []).append(sample.text)
    rows = [
        _row(case, sayings.get(case.ours.persona, []) if samples else None, draws) for case in drawn
    ]
    # A case's code names its sheet, so that answers cannot be read against another sheet's key.
    digest = hashlib.sha256(json.dumps(rows).encode()).hexdigest()[:6]
    codes = [f"case-{digest}-{number:03}" for number in range(1, len(rows) + 1)]
    document = {
        "format": KEY_FORMAT,
        "system": next(iter(systems)),
        "rivals": list(systems)[1:],
        "cases": {
            code: {"rival": case.rival, "side": case.our_side}
            for code, case in zip(codes, drawn, strict=True)
        },
    }
    widths = {name: width for name, width in WIDTHS.items() if samples or name != SAMPLES_COLUMN}
    with staged(key) as key_draft, staged(sheet) as sheet_draft:
        key_draft.write_text(json.dumps(document, ensure_ascii=False, indent=1), encoding="utf-8")
        coded = [[code, *row] for code, row in zip(codes, rows, strict=True)]
        write_sheet(sheet_draft, widths, coded, CHOICES, INSTRUCTIONS)
    return len(rows), key


def _draw_cases(systems: dict[str, list[Segment]], count: int, draws: random.Random) -> list[Case]:
    (_, ours), *rivals = systems.items()
    pool = [segment for segment in ours if segment.persona] or ours
    chosen = draws.sample(pool, min(count, len(pool)))
    cases = []
    for rival, segments in rivals:
        texts = {(segment.number, segment.persona): segment.text for segment in segments}
        # Each system is on the left equally often, so a rater's liking for one side cancels.
        sides = draws.sample("AB" * ((len(chosen) + 1) // 2), len(chosen))
        for segment, side in zip(chosen, sides, strict=True):
            # A baseline with no personas answers every persona with its plain text.
            text = texts.get((segment.number, segment.persona), texts.get((segment.number, None)))
            if text is None:
                raise InputError(f"{rival} has no text in the voice {segment.persona or PLAIN!r}")
            cases.append(Case(segment, rival, text, side))
    draws.shuffle(cases)
    return cases


def _row(case: Case, sayings: list[str] | None, draws: random.Random) -> list[str]:
    row = ["\n".join(f"{field}: {value}" for field, value in case.ours.table)]
    row.append(case.ours.persona or PLAIN)
    if sayings is not None:
        row.append("\n".join(draws.sample(sayings, min(SAMPLES_SHOWN, len(sayings)))))
    texts = [case.ours.text, case.rival_text]
    return [*row, *(texts if case.our_side == "A" else reversed(texts)), ""]
