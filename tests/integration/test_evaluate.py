"""`s2p evaluate`, `s2p ratings` and the report, from files to what the user sees."""

import base64
import csv
import json
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

from fairseq_s2p.cli.main import app
from fairseq_s2p.errors import InputError
from fairseq_s2p.evaluation import evaluate
from fairseq_s2p.evaluation.report import write_report
from fairseq_s2p.evaluation.results import TITLES
from fairseq_s2p.tables.readers import read_pairs, read_personas
from fairseq_s2p.tables.records import Pair, PersonaSample, as_table
from fairseq_s2p.tables.writers import Output, write_records
from scripts.controls import prepare

SAMPLE = Path(__file__).parents[2] / "scripts" / "sample"
JUDGE = SAMPLE / "personas.jsonl"
PAIRS = list({pair.table: pair for pair in read_pairs(SAMPLE / "pairs.jsonl")}.values())[:40]
OPENERS = {"sailor": "Aye, lad, I tell ye,", "gamer": "Omg, dude, lol!", None: ""}


def outputs(path, write, personas=OPENERS, pairs=PAIRS):
    rows = (
        Output(number, pair.table, persona, write(pair, persona), [], [])
        for number, pair in enumerate(pairs)
        for persona in personas
    )
    write_records(path, rows)
    return path


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    work = tmp_path_factory.mktemp("evaluate")
    write_records(work / "test.jsonl", PAIRS)
    outputs(work / "voiced.jsonl", lambda pair, persona: f"{OPENERS[persona]} {pair.text}")
    outputs(work / "empty.jsonl", lambda pair, persona: "")
    (work / "plain.txt").write_text("".join(f"{pair.text}\n" for pair in PAIRS), encoding="utf-8")
    return work


@pytest.fixture
def s2p(work, monkeypatch):
    monkeypatch.chdir(work)

    def run(command, *paths):
        result = CliRunner().invoke(
            app, [*command.split(), *map(str, paths)], catch_exceptions=False
        )
        assert result.exit_code == 0, result.output
        return result.stdout

    return run


def test_json_has_every_measure_with_a_signature_overall_and_by_persona(s2p):
    found = json.loads(
        s2p("evaluate voiced.jsonl --references test.jsonl --lm ngram --json --judge", JUDGE)
    )
    assert (found["texts"], found["tables"], found["not_computed"]) == (120, 40, {})
    assert list(found["signatures"]) == list(TITLES)
    assert found["facts"] == found["yardstick"]["reference_facts"] > 95
    assert found["voice"] > 90 and found["yardstick"]["judge_accuracy"] > 80
    plain, sailor = found["personas"]["plain"], found["personas"]["sailor"]
    assert (plain["bleu"], plain["voice"], sailor["catchphrase"]) == (100, None, 100)
    assert sailor["bleu"] < found["bleu"] < plain["bleu"]
    assert all(low <= found[key] <= high for key, (low, high) in found["intervals"].items())


def test_a_prepared_directory_gives_the_judge_its_text(work, tmp_path):
    prepare(SAMPLE / "pairs.jsonl", JUDGE, tmp_path / "data")
    found = evaluate(work / "voiced.jsonl", work / "test.jsonl", data=tmp_path / "data")
    assert found["voice"].value > 80
    assert "held out by prepare" in found["voice"].signature
    assert "learned from training pairs" in found["facts"].signature


def test_what_cannot_be_computed_is_named_with_its_reason(s2p):
    printed = s2p("evaluate plain.txt --references test.jsonl")
    assert "voice: the texts name no persona" in printed
    assert "leak: no persona text; give --judge" in printed
    assert "PPL: no language model was named" in printed
    assert "BLEU: nrefs:1|case:lc|eff:no|tok:13a" in printed


def test_a_persona_that_the_judge_lacks_is_named(work, tmp_path):
    found = evaluate(work / "plain.txt", work / "test.jsonl", judge=JUDGE, persona="poet")
    assert found["voice"].reason == "the judge has samples of gamer, professor, sailor only"
    mixed = outputs(tmp_path / "mixed.jsonl", lambda *_: "Aye, lad.", ["sailor", "poet"])
    voice = evaluate(mixed, work / "test.jsonl", judge=JUDGE, measures=["voice"])["voice"]
    assert voice.value == 100 and voice.signature.endswith("left out:poet")


def test_a_lone_persona_is_judged_against_the_plain_references(work, tmp_path):
    judge = tmp_path / "judge.jsonl"
    write_records(judge, (said for said in read_personas(JUDGE) if said.persona == "sailor"))
    found = evaluate(work / "plain.txt", work / "test.jsonl", judge=judge, persona="sailor")
    assert found["voice"].value == 0


def test_tables_without_references_still_get_the_measures_that_need_none(work, tmp_path):
    write_records(tmp_path / "tables.jsonl", (Pair(pair.table) for pair in PAIRS))
    found = evaluate(work / "voiced.jsonl", tmp_path / "tables.jsonl", judge=JUDGE)
    assert found["bleu"].reason.endswith("tables.jsonl, line 1 has no reference text")
    assert found["acc"].value > 80 and found["voice"].value > 90
    write_report(found, tmp_path / "report.html")


def test_empty_texts_score_zero(work, tmp_path):
    found = evaluate(work / "empty.jsonl", work / "test.jsonl", judge=JUDGE, lm="ngram")
    assert {key: found[key].value for key in TITLES} == dict.fromkeys(TITLES, 0) | {"ppl": None}
    assert found["ppl"].reason == "every text is empty"
    write_report(found, tmp_path / "report.html")


def test_later_systems_are_tested_against_the_first(s2p):
    command = (
        "evaluate voiced.jsonl empty.jsonl plain.txt --references test.jsonl --measures BLEU,facts"
    )
    voiced, empty, plain = json.loads(s2p(f"{command} --json"))["systems"]
    assert voiced["p_values"] == {} and "chrf" not in voiced
    assert max(empty["p_values"].values()) < 0.01
    assert plain["p_values"]["bleu"] < 0.01 and plain["p_values"]["facts"] == 1
    assert "p=0.001" in s2p(command)
    assert "p=" not in s2p(f"{command} --resamples 0")


@pytest.mark.parametrize(
    ("reference", "options", "settings"),
    [
        ("The Osk, a cup, is blue.", {}, "case:lc|eff:no|tok:13a"),
        ("the osk , a cup , is blue .", {}, "case:mixed|eff:no|tok:none"),
        ("这只杯子是蓝色的。", {}, "case:mixed|eff:no|tok:zh"),
        (
            "The Osk is blue.",
            {"tokenize": "intl", "lowercase": False},
            "case:mixed|eff:no|tok:intl",
        ),
    ],
)
def test_bleu_settings_come_from_the_data(reference, options, settings, tmp_path):
    pairs = [Pair(as_table({"name": "Osk"}), reference)]
    write_records(tmp_path / "test.jsonl", pairs)
    found = evaluate(tmp_path / "test.jsonl", tmp_path / "test.jsonl", **options)["bleu"]
    assert settings in found.signature and found.value == pytest.approx(100)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"measures": "bleu,meteor"}, "no measure is called 'meteor'"),
        ({"tokenize": "flores200"}, "--tokenize must be one of"),
        ({"language": "fr"}, "en or zh"),
        ({"resamples": -1}, "0 or more"),
        ({"data": SAMPLE}, "no manifest.json"),
    ],
)
def test_bad_options_are_refused(work, options, message):
    with pytest.raises(InputError, match=message):
        evaluate(work / "plain.txt", work / "test.jsonl", **options)


def test_the_report_cannot_replace_an_input(s2p):
    with pytest.raises(InputError, match=r"must end in \.html"):
        s2p("evaluate plain.txt --references test.jsonl --report plain.txt")


def test_worker_processes_give_the_same_scores(work, tmp_path, monkeypatch):
    path = outputs(
        tmp_path / "out.jsonl", lambda pair, persona: pair.text[: len(persona or "") * 9]
    )
    alone = evaluate(path, work / "test.jsonl", measures="facts,invented").to_dict()
    monkeypatch.setattr("fairseq_s2p.evaluation.fact_checks.TEXTS_A_JOB", 50)
    assert evaluate(path, work / "test.jsonl", measures="facts,invented").to_dict() == alone
    assert 0 < alone["facts"] < 100


def test_evaluation_imports_neither_torch_nor_fairseq(work):
    program = (
        "import sys, fairseq_s2p.evaluation as package; assert 'numpy' not in sys.modules;"
        "package.evaluate(*sys.argv[1:3], judge=sys.argv[3]);"
        "assert not {'torch', 'fairseq'} & set(sys.modules)"
    )
    files = [work / "voiced.jsonl", work / "test.jsonl", JUDGE]
    subprocess.run([sys.executable, "-c", program, *files], check=True)


def test_a_study_from_export_to_table(s2p, tmp_path):
    sheet = tmp_path / "sheet.csv"
    s2p("ratings export voiced.jsonl plain.txt --references test.jsonl --cases 10 --out", sheet)
    header, *rows = csv.reader(sheet.open(encoding="utf-8-sig", newline=""))
    with sheet.open("w", encoding="utf-8", newline="") as file:
        longer = [[*row[:-1], "A" if len(row[3]) > len(row[4]) else "B"] for row in rows]
        csv.writer(file).writerows([header, *longer])
    printed = s2p("ratings score --key", tmp_path / "sheet.key.json", sheet)
    assert ["plain", "100%", "0%", "0%", "–", "0.002"] in [
        line.split() for line in printed.splitlines()
    ]
    assert "kappa (plain): agreement needs two raters" in printed


class Page(HTMLParser):
    """Each element as (tag, attributes, the text that opens it), and all the text."""

    def __init__(self, path):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes), []))

    def handle_data(self, data):
        self.text += data
        if self.elements:
            self.elements[-1][2].append(data)

    def marked(self, tag, kind):
        return [
            "".join(data[:1])
            for name, attributes, data in self.elements
            if name == tag and attributes.get("class") == kind
        ]


def test_the_report_marks_texts_and_puts_the_worst_first(s2p, tmp_path):
    worst = PAIRS[7]
    name = dict(worst.table)["name"]

    def write(pair, persona):
        return (
            f"Aye, the {name} weighs 987 in Zanzibar."
            if pair is worst
            else f"Aye, lad, {pair.text}"
        )

    path = outputs(tmp_path / "out.jsonl", write, ["sailor"])
    s2p("evaluate --references test.jsonl --judge", JUDGE, path, "--report", tmp_path / "r.html")
    page = Page(tmp_path / "r.html")
    kinds = ("stated", "invented", "leak", "habit")
    # The first of each kind is the legend's.
    assert [page.marked("mark", kind)[1] for kind in kinds] == [name, "987", "Zanzibar", "Aye,"]
    assert len(page.marked("span", "cell missing")) >= len(worst.table) - 1
    links = [
        value
        for _, found, _ in page.elements
        for key, value in found.items()
        if key in ("src", "href")
    ]
    assert all(link.startswith(("#", "data:image/svg+xml")) for link in links)


@pytest.mark.parametrize("text", ["It says {}.", "上面写着{}，很好看。"])
def test_markup_and_formulas_stay_text_in_the_report(text, tmp_path):
    hostile = '<script>alert("$x^$")</script>'
    pairs = [Pair(as_table({value: value}), text.format(value)) for value in (hostile, "=1+1")]
    write_records(tmp_path / "test.jsonl", pairs)
    write_records(
        tmp_path / "judge.jsonl", [PersonaSample(hostile, "oh!"), PersonaSample("b", "eh?")]
    )
    path = outputs(tmp_path / "out.jsonl", lambda pair, _: pair.text, [hostile], pairs)
    found = evaluate({hostile: path}, tmp_path / "test.jsonl", judge=tmp_path / "judge.jsonl")
    write_report(found, tmp_path / "r.html")
    page = Page(tmp_path / "r.html")
    assert all(pair.text in page.text for pair in pairs)
    assert "script" not in {tag for tag, _, _ in page.elements}
    [image] = (found["src"] for tag, found, _ in page.elements if tag == "img")
    svg = ElementTree.fromstring(base64.b64decode(image.partition(",")[2]))
    assert hostile in svg.itertext()
