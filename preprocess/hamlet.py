"""The chief characters of Hamlet as personas, one sample a sentence, from Jon Bosak's XML."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, NamedTuple
from xml.etree import ElementTree

import typer

if not __package__:  # run as a file
    sys.path[0] = str(Path(__file__).resolve().parents[1])

from fairseq_s2p.errors import InputError
from fairseq_s2p.tables.records import EVERY_PERSONA, PersonaSample
from preprocess.command import Cache, Out, Source, Url, run, write_files
from preprocess.sources import Published, check_source, download, find_file

PLAY = Published(
    "https://raw.githubusercontent.com/okfn/shakespeare-material/"
    "abd92b518793aab643fc645267e15b8c0b1f715c/texts/moby",
    "hamlet_moby.xml",
    "sha256:1cd6808e06d8dcfa7e66de30c2335d693c71cf66a4b310831e8086b2d37de68b",
)

_WORD = re.compile(r"[A-Za-z]+")
_WORD_INSIDE_SENTENCE = re.compile(r"(?<=[a-z,] )[A-Za-z]+")
_SENTENCE_END = re.compile(r"[.!?]'?(?:--)?$")
_SENTENCE_GAP = re.compile(r"(?:(?<=[.!?])|(?<=[.!?]'))(?:-- ?| )(?='?[A-Z])")


class Speech(NamedTuple):
    speakers: list[str]
    lines: list[str]


def main(
    out: Out,
    source: Source = None,
    url: Url = None,
    cache: Cache = None,
    speakers: Annotated[int, typer.Option(min=1, help="How many characters to keep.")] = 5,
) -> None:
    """Write personas.jsonl: the sentences of the characters who speak most often."""
    if source is None:
        path = download(PLAY, url, cache)
    else:
        check_source(source, url)
        path = find_file(source, PLAY.name, "hamlet.xml")
    speeches = read_speeches(path)
    # Speeches are counted, not sentences, which would put Laertes before the paper's Queen.
    turns = Counter(persona for speech in speeches for persona in personas_of(speech))
    chief = dict(turns.most_common(speakers))
    samples = spoken_sentences(speeches)
    write_files(out, {"personas": (sample for sample in samples if sample.persona in chief)})


def read_speeches(path: Path) -> list[Speech]:
    try:
        play = ElementTree.parse(path)
    except ElementTree.ParseError as error:
        raise InputError(f"{path}: this is not the play in XML: {error}") from None
    speeches = [
        Speech(
            [name.text for name in speech.findall("SPEAKER") if name.text and name.text.strip()],
            list(filter(None, map(spoken_words, speech.findall("LINE")))),
        )
        for speech in play.iter("SPEECH")
    ]
    if not any(speech.speakers and speech.lines for speech in speeches):
        raise InputError(f"{path}: the XML has no SPEECH with a SPEAKER and a LINE")
    return speeches


def spoken_words(line: ElementTree.Element) -> str:
    """The line without the stage directions inside it."""
    return " ".join(" ".join([line.text or "", *(child.tail or "" for child in line)]).split())


def spoken_sentences(speeches: list[Speech]) -> Iterator[PersonaSample]:
    names = find_names(speeches)
    for speech in speeches:
        sentences = split_sentences(join_lines(speech.lines, names))
        for persona in personas_of(speech):
            yield from (PersonaSample(persona, sentence) for sentence in sentences)


def personas_of(speech: Speech) -> list[str]:
    """A speech with two speakers counts for each. The crowd's "All" is nobody."""
    return [persona for persona in map(label, speech.speakers) if persona != EVERY_PERSONA]


def label(speaker: str) -> str:
    """KING CLAUDIUS is "claudius"; First Clown, who has no name, is "firstclown"."""
    words = speaker.lower().split()
    return words[-1] if speaker.isupper() else "".join(words)


def find_names(speeches: list[Speech]) -> set[str]:
    """The named speakers, and the words that mostly have a capital inside a sentence."""
    lines = (line for speech in speeches for line in speech.lines)
    uses = Counter(word for line in lines for word in _WORD_INSIDE_SENTENCE.findall(line))
    speakers = {name for speech in speeches for name in speech.speakers if name.isupper()}
    names = {word for word, count in uses.items() if count > uses[word.lower()]}
    return names | {label(name).capitalize() for name in speakers} | {"I", "O"}


def join_lines(lines: list[str], names: set[str]) -> str:
    """Verse as prose: a line keeps its capital only where a sentence or a name begins."""
    joined = lines[:1]
    for line in lines[1:]:
        word = _WORD.search(line)
        if word and word[0] not in names and not _SENTENCE_END.search(joined[-1]):
            line = line[: word.start()] + word[0].lower() + line[word.end() :]
        joined.append(line)
    return " ".join(joined).replace("-- ", "--")


def split_sentences(text: str) -> list[str]:
    """A sentence that is broken off loses its dash."""
    sentences = (sentence.strip(" ,-") for sentence in _SENTENCE_GAP.split(text))
    return [sentence for sentence in sentences if _WORD.search(sentence)]


if __name__ == "__main__":
    run(main)
