"""Generation from Python. `s2p generate` is this, and fairseq-generate runs the same task."""

import itertools
import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from fairseq import checkpoint_utils

import fairseq_s2p.plugin  # noqa: F401
from fairseq_s2p.adaptation.newcomer import learn_voice
from fairseq_s2p.adaptation.saving import save_with_personas
from fairseq_s2p.data.codec import TableCodec
from fairseq_s2p.data.manifest import CHECKPOINT_FILE, check_replaceable
from fairseq_s2p.data.persona_file import cleaned, usable_samples
from fairseq_s2p.data.splits import pad_rows
from fairseq_s2p.decoding.row_facts import invention_finder
from fairseq_s2p.decoding.voicing import VoiceRequest, label_of
from fairseq_s2p.errors import InputError, located
from fairseq_s2p.tables.columns import Columns
from fairseq_s2p.tables.frames import Frame, frame_rows
from fairseq_s2p.tables.readers import TableLike, as_pair
from fairseq_s2p.tables.records import EVERY_PERSONA, Cell, Pair, PersonaSample, Table, as_text
from fairseq_s2p.tables.writers import Output
from fairseq_s2p.tasks.config import PersonaTaskConfig
from fairseq_s2p.tasks.persona_table2text import Model, PersonaTask

# A name, "all", None for the plain voice, or several of these.
Voices = str | Sequence[str | None] | None

BEAM = 5
TOP_P = 0.8
MAX_NBEST = 50
# Rows are read this many at a time, so memory does not grow with the file.
CHUNK_ROWS = 2_048


class Writer:
    """A trained model, ready to write. One Writer serves one thread at a time."""

    def __init__(self, task: PersonaTask, model: Model) -> None:
        self._task = task
        self._model = model
        self._generators: dict[tuple[int, bool], Any] = {}

    @classmethod
    def load(
        cls,
        model: str | PathLike[str],
        *,
        precision: str = "auto",
        device: str | None = None,
        fact_search: bool = True,
    ) -> "Writer":
        """`model` is a directory from `s2p train`. It runs on a GPU if there is one."""
        directory = Path(model)
        task = PersonaTask(
            PersonaTaskConfig(
                data=str(directory), seed=1, precision=precision, no_fact_search=not fact_search
            )
        )
        device = device or ("cuda" if usable_gpus(precision) else "cpu")
        return cls(task, _load_network(task).to(device))

    @property
    def personas(self) -> list[str]:
        return list(self._task.personas)

    @property
    def codec(self) -> TableCodec:
        return self._task.codec

    def write(
        self, tables: Iterable[TableLike] | Frame, persona: Voices = None, **options: Any
    ) -> list[str]:
        """One text for each table, in order. Takes the options of `outputs`."""
        return [output.text for output in self.outputs(tables, persona, **options)]

    def outputs(
        self,
        tables: Iterable[TableLike] | Frame,
        persona: Voices = None,
        *,
        strength: float = 1.0,
        nbest: int = 1,
        sampling: bool = False,
        seed: int = 1,
        ban: Iterable[str] = (),
        persona_text: str | None = None,
        sex: str | None = None,
        age: int | None = None,
    ) -> Iterator[Output]:
        """Texts with their missing and invented facts: by row, then persona, then rank.

        `tables` are dicts, lists of (field, value) pairs, or the rows of a pandas frame.
        `persona` is a name, several, "all", or None for the plain voice. `persona_text`, `sex` and
        `age` take the voice from one profile instead. `sampling` varies the wording too: it
        draws texts by `seed`, and keeps the likeliest. No text holds a word of `ban`.
        """
        if isinstance(tables, Mapping | str):
            raise InputError("give a list of tables, even for one table")
        check_nbest(nbest)
        banned = (ban,) if isinstance(ban, str) else tuple(ban)
        requests = [
            VoiceRequest(name, persona_text, sex, age, strength, seed, banned)
            for name in self.voices(persona)
        ]
        columns = Columns(splitter=self.codec.splitter)
        rows = frame_rows(tables) if isinstance(tables, Frame) else tables
        pairs = (as_pair(table, f"table {row}", columns) for row, table in enumerate(rows))
        return self._stream(pairs, requests, self._generator(nbest, sampling))

    def voices(self, persona: Voices) -> list[str | None]:
        """The personas that `persona` stands for, as the model spells them."""
        if not (persona is None or isinstance(persona, str)):
            return [voice for name in persona for voice in self.voices(name)]
        if persona is not None and persona.casefold() == EVERY_PERSONA:
            return [*self.personas]
        return [[None, *self.personas][label_of(persona, self.personas)]]

    def gaps(self, table: Table, text: str) -> tuple[list[Cell], list[str]]:
        """The cells that a text should state and does not, and what it invents."""
        respelled = self.codec.respell(table)
        as_given = dict(zip(respelled, table, strict=True))
        missing = [as_given[cell] for cell in self.codec.matcher.missing(respelled, text)]
        invented = invention_finder(self.codec.matcher, self._task.manifest.splits["train"])
        return missing, invented(respelled, text)

    def add_persona(
        self, name: str, samples: Iterable[str | PersonaSample], *, seed: int = 1
    ) -> None:
        """Learns a voice from 50 or more of its sentences. `save` keeps it."""
        task, name = self._task, as_text(name, "the persona's name")
        if not task.system.lists_habits:
            raise InputError(f"a model of the system {task.system_name} cannot take on a new voice")
        if name.casefold() in map(str.casefold, task.personas):
            raise InputError(f"this model has a persona {name!r} already; choose another name")
        if isinstance(samples, str) or not name or not (samples := list(samples)):
            raise InputError("give the persona's name and a list of its sentences")
        given = [
            replace(each, persona=name)
            if isinstance(each, PersonaSample)
            else PersonaSample(name, as_text(each, "a sample"))
            for each in samples
        ]
        own = cleaned(usable_samples(given, name)[name])
        priors = self._model.encoder.priors
        repertoire, prior = learn_voice(
            own, self._model, task.codec, task.repertoires, self.write, random.Random(seed)
        )
        self._model.encoder.priors = torch.cat([priors, prior[None]])
        task.personas = [*task.personas, name]
        task.repertoires[name] = repertoire

    def save(self, out: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Writes a model directory with the personas that have been added."""
        task = self._task
        if not task.system.lists_habits:
            raise InputError("this model takes on no new voice; copy its directory instead")
        check_replaceable(Path(out), overwrite)
        repertoires = {name: task.repertoires[name] for name in task.personas}
        save_with_personas(task.directory, Path(out), repertoires, self._model.encoder.priors)

    def _generator(self, nbest: int, sampling: bool) -> Any:
        if (nbest, sampling) not in self._generators:
            search = SimpleNamespace(beam=max(BEAM, nbest), nbest=nbest, sampling=sampling)
            search.sampling_topp = TOP_P if sampling else -1.0
            self._generators[nbest, sampling] = self._task.build_generator([self._model], search)
        return self._generators[nbest, sampling]

    def _stream(
        self, pairs: Iterable[Pair], requests: list[VoiceRequest], generator: Any
    ) -> Iterator[Output]:
        codec, numbered = self.codec, enumerate(pairs)
        while requests and (chunk := list(itertools.islice(numbered, CHUNK_ROWS))):
            sources = []
            for _, pair in chunk:
                with located(pair.where):
                    sources.append(tuple(codec.encode(codec.arrange(pair.table))))
            if self._task.system.reads_persona:
                texts = [self._texts(sources, request, generator) for request in requests]
            else:
                texts = [self._texts(sources, requests[0], generator)] * len(requests)
            for (row, pair), source in zip(chunk, sources, strict=True):
                for request, by_source in zip(requests, texts, strict=True):
                    for text in by_source[source]:
                        missing, invented = self.gaps(pair.table, text)
                        yield Output(row, pair.table, request.persona, text, missing, invented)

    def _texts(
        self, sources: list[tuple[int, ...]], request: VoiceRequest, generator: Any
    ) -> dict[tuple[int, ...], list[str]]:
        sample = {"net_input": {"src_tokens": pad_rows(sources)}}
        found = self._task.inference_step(generator, [self._model], sample, request=request)
        return {
            source: [each["text"] for each in hypotheses[: generator.nbest]]
            for source, hypotheses in zip(sources, found, strict=True)
        }


def check_nbest(nbest: int) -> None:
    if not 1 <= nbest <= MAX_NBEST:
        raise InputError(f"--nbest runs from 1 to {MAX_NBEST}, not {nbest}")


def usable_gpus(precision: str) -> int:
    return torch.cuda.device_count() if torch.cuda.is_available() and precision != "int8" else 0


def _load_network(task: PersonaTask) -> Model:
    checkpoint = task.directory / CHECKPOINT_FILE
    if not checkpoint.is_file():
        raise InputError(f"{task.directory} has no {CHECKPOINT_FILE}; `s2p train` makes a model")
    (network,), _ = checkpoint_utils.load_model_ensemble([str(checkpoint)], task=task)
    return network.eval()
