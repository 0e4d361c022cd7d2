"""Mines a Chinese persona's habits by part of speech, and puts them where a person would."""

import random
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set

from fairseq_s2p.text.facts import Mention
from fairseq_s2p.text.words import is_punctuation, tagged_words
from fairseq_s2p.voice.edits import Edit, compatible, pick


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Closed classes of the language. A persona has those members that its own sentences use.
# Particles that end a statement; 吗, 么 and 吧 would make it a question or a guess.
PARTICLES = frozenset("啊呀呢啦哦喔噢嘛哟呦哈耶咯")
DEGREE = _set(
    "很 非常 十分 特别 超级 超 太 挺 蛮 比较 相当 极其 格外 真 好 还算 够 巨 贼 如此 那么 这么"
)
# Adverbs that may stand before a degree word: 真的很, 还是挺.
EMPHATIC = _set("真的 真是 实在 确实 还是 还 也 简直 绝对 依然 永远 一直 居然 竟然")
# Words that may open any sentence of a description, only a later one, and only the last.
STANCE = _set(
    "其实 真的 确实 说真的 我感觉 感觉 我觉得 个人觉得 个人感觉 说实话 不得不说 没想到 话说 讲真"
)
ADDITIVE = _set("而且 另外 还有 当然 关键是")
SUMMING_UP = _set("总之 总的来说 总体来说 反正 所以")
MIN_USES = 2
MIN_MARK_SHARE = 0.02
CHARACTERS_PER_HABIT = 16
MIN_HABITS, MAX_HABITS = 2, 6
LEAST_KEPT = 2
KINDS = ("particles", "interjections", "stances", "degrees", "emphatics", "end_marks")
# A persona with full stops in fewer of its samples runs its sentences on with commas.
MIN_FULL_STOP_SHARE = 0.3

_INTERJECTION = re.compile(
    r"(哈哈+|嘻嘻|嘿嘿|呵呵|哇塞|哎呀|天哪|天啊|妈呀|[啊哇嗯唉哎哦咦嘿])(?=[，,！! ])"
)
_END_MARK = re.compile(r"(?:[！!]{2,}|[！!]|[~～]+|…+|\.{3,}|。{2,})")
_MARK_SPELLING = {"!": "！", "~": "～", ".": "…", "。": "…"}
_PLAIN_DEGREE = frozenset(["很", "非常", "十分", "更加", "格外", "特别", "更"])
_SET_OFF = _set("说实话 讲真 真的 确实 还有 当然 总之")


def chinese_rewriters(texts: Mapping[str, Sequence[str]]) -> dict[str, "ChineseRewriter"]:
    """Everybody says 啊 and 很. Each persona keeps what it says more often than the others do."""
    rewriters = {persona: ChineseRewriter(own) for persona, own in texts.items()}
    for kind in KINDS:
        counts = {persona: getattr(rewriter, kind) for persona, rewriter in rewriters.items()}
        everybody: Counter[str] = sum(counts.values(), Counter())
        for persona, own in counts.items():
            fair_share = len(texts[persona]) / sum(map(len, texts.values()))
            ranked = sorted(own, key=lambda habit: -own[habit] / (everybody[habit] + MIN_USES))
            for habit in ranked[LEAST_KEPT:]:
                if own[habit] < fair_share * everybody[habit]:
                    del own[habit]
    return rewriters


class ChineseRewriter:
    def __init__(self, texts: Sequence[str]) -> None:
        self.particles: Counter[str] = Counter()
        self.interjections: Counter[str] = Counter()
        self.stances: Counter[str] = Counter()
        self.degrees: Counter[str] = Counter()
        self.emphatics: Counter[str] = Counter()
        self.end_marks: Counter[str] = Counter()
        for text in texts:
            self._count(text)
        for kind in KINDS:
            _drop_rare(getattr(self, kind), MIN_USES)
        self.runs_on = sum("。" in text for text in texts) < MIN_FULL_STOP_SHARE * len(texts)
        _drop_rare(self.end_marks, max(MIN_USES, MIN_MARK_SHARE * len(texts)))

    def _count(self, text: str) -> None:
        for clause in re.split(r"[^\w]+", text):
            self.particles.update(PARTICLES.intersection(clause[-1:]) - {clause[-2:-1]})
            self.stances.update(sorted(filter(clause.startswith, STANCE | ADDITIVE | SUMMING_UP)))
        self.interjections.update(found[:2] for found in _INTERJECTION.findall(text[:8]))
        for mark in _END_MARK.findall(text):
            sign = _MARK_SPELLING.get(mark[0], mark[0])
            self.end_marks[
                sign * (2 if sign == "…" or (sign == "！" and len(mark) > 1) else 1)
            ] += 1
        tagged = [("", "x"), *tagged_words(text)]
        for (before, _), (word, _), (after, tag) in zip(
            tagged, tagged[1:], tagged[2:], strict=False
        ):
            if word in EMPHATIC and (after in DEGREE or tag == "a"):
                self.emphatics[word] += 1
            if word in DEGREE and tag == "a" and not before.endswith("不"):
                self.degrees[(before if before in EMPHATIC else "") + word] += 1

    def propose(
        self,
        text: str,
        mentions: Sequence[Mention],
        avoid: Set[str],
        count: int,
        rng: random.Random,
    ) -> list[list[Edit]]:
        words = list(_placed(text))
        most = min(max(round(len(text) / CHARACTERS_PER_HABIT), MIN_HABITS), MAX_HABITS)
        proposals = []
        for _ in range(count):
            edits = [
                *self._endings(text, rng),
                *self._openings(text, rng),
                *self._degrees(words, rng),
            ]
            rng.shuffle(edits)
            edits = compatible(edits, mentions, avoid, most)
            proposals.append(_run_on(text, edits) if self.runs_on and edits else edits)
        return proposals

    def _endings(self, text: str, rng: random.Random) -> Iterator[Edit]:
        for stop in re.finditer("(?<=[^\\W了的])[。！]", text):
            if text[stop.start() - 1] in PARTICLES:
                continue
            particle = pick(self.particles, rng) if self.particles and rng.random() < 0.7 else ""
            mark = pick(self.end_marks, rng) if self.end_marks and rng.random() < 0.6 else ""
            if particle or mark:
                yield Edit(stop.start(), stop.end(), "", particle + mark, "" if mark else stop[0])

    def _openings(self, text: str, rng: random.Random) -> Iterator[Edit]:
        if self.interjections and rng.random() < 0.4:
            yield Edit(0, 0, "", pick(self.interjections, rng), "，")
        starts = [0, *(stop.end() for stop in re.finditer("[。！](?=.)", text))]
        for start in starts:
            fitting = STANCE | (ADDITIVE if start else set())
            if start == starts[-1] and re.match("(?:整体|是|让|穿上|这样|无论)", text[start:]):
                fitting |= SUMMING_UP
            stances = {stance: count for stance, count in self.stances.items() if stance in fitting}
            if stances and text[start] not in "而再加同另还并且更但不此最":
                stance = pick(stances, rng)
                is_set_off = len(stance) > 3 or stance in _SET_OFF
                yield Edit(start, start, "", stance, "，" if is_set_off else "")

    def _degrees(self, words: list[tuple[int, str, str]], rng: random.Random) -> Iterator[Edit]:
        """Only where the adjective is its clause's predicate, so that any degree word fits."""
        for index, (start, word, _) in enumerate(words[1:-2], 1):
            if word not in _PLAIN_DEGREE or not self.degrees:
                continue
            if word[0] == "更" and words[index + 1][2] != "a":  # 更 also goes before verbs
                continue
            rest = []
            for _, following, _ in words[index + 1 :]:
                if is_punctuation(following):
                    break
                rest.append(following)
            before = words[index - 1][1]
            if (
                not 0 < len("".join(rest)) <= 4
                or {"的", "了", "是"} & {*rest}
                or before[-1] in "不也都就是还"
            ):
                continue
            if self.emphatics and word[0] != "更" and rng.random() < 0.5:
                yield Edit(start, start, "", pick(self.emphatics, rng))
            degree = pick(self.degrees, rng)
            if degree == word:
                continue
            if degree.endswith("太"):  # 太舒服 complains; 太舒服了 praises
                adjective = "".join(rest)
                yield Edit(start, start + len(word) + len(adjective), "", degree, adjective + "了")
            else:
                yield Edit(start, start + len(word), "", degree)


def _run_on(text: str, edits: list[Edit]) -> list[Edit]:
    """The same edits, and commas for the full stops, of which the last just goes."""

    def comma(end: int) -> str:
        return "" if end == len(text) else "，"

    edits = [edit._replace(after=comma(edit.end)) if edit.after == "。" else edit for edit in edits]
    return edits + [
        Edit(*stop.span(), comma(stop.end()), "")
        for stop in re.finditer("。", text)
        if not any(edit.start <= stop.start() < edit.end for edit in edits)
    ]


def _drop_rare(counts: Counter[str], least: float) -> None:
    for habit in [habit for habit, count in counts.items() if count < least]:
        del counts[habit]


def _placed(text: str) -> Iterator[tuple[int, str, str]]:
    end = 0
    for word, tag in tagged_words(text):
        start = text.index(word, end)
        end = start + len(word)
        yield start, word, tag
