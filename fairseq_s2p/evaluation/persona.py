"""Whether texts sound like their persona and bring none of its topics: voice to joint."""

from fairseq_s2p.evaluation.statistics import Statistics, shares
from fairseq_s2p.evaluation.system import System


def voice(system: System) -> Statistics:
    return _judged(system, system.in_voice(system.verdicts), system.yardstick.judge.signature)


def voice_inner(system: System) -> Statistics:
    system.require_persona()
    judge = system.yardstick.judge
    from fairseq_s2p.evaluation.judge import inner_clauses

    verdicts = judge.verdicts([inner_clauses(text) for text in system.texts])
    return _judged(system, system.in_voice(verdicts), f"{judge.signature}|clauses:inner")


def habit(system: System) -> Statistics:
    found = [None if habits is None else bool(habits) for habits in system.habits]
    yardstick = system.yardstick
    return _judged(system, found, f"{yardstick.habits.signature}|plain:{yardstick.source}")


def leak(system: System) -> Statistics:
    yardstick = system.yardstick
    return Statistics(
        shares(map(bool, system.leaks)),
        f"{yardstick.topics.leak_signature}|plain:{yardstick.source}|{_text_signature(system)}",
    )


def joint(system: System) -> Statistics:
    in_voice = system.in_voice(system.verdicts)
    faults = zip(system.missing, system.invented, system.leaks, system.loops, strict=True)
    passed = [voiced and not any(found) for voiced, found in zip(in_voice, faults, strict=True)]
    return _judged(system, passed, "in voice, every due cell stated, no invention, leak or loop")


def _text_signature(system: System) -> str:
    return f"text:{system.yardstick.judge_source}, {len(system.yardstick.samples)} sentences"


def _judged(system: System, passed: list[bool | None], signature: str) -> Statistics:
    known = {sample.persona for sample in system.yardstick.samples}
    strangers = ", ".join(sorted(set(filter(None, system.personas)) - known))
    left_out = f"|left out:{strangers}" if strangers else ""
    return Statistics(
        shares(passed),
        f"{signature}|{_text_signature(system)}{left_out}",
        if_undefined=f"the judge has samples of {', '.join(sorted(known))} only",
    )
