"""Takes out of training texts what must never reach a reader."""

import re

from fairseq_s2p.text.language import HAN

_CHINESE = f"{HAN}，。！？；：、"
_CLAUSE = re.compile(r".+?(?:[，。！？；]+|[,.!?;]+(?!\d)|$)")
_UNKNOWN_WORD = re.compile("<unk>", re.IGNORECASE)
# AdvertiseGen writes BRAND where a brand's name stood.
_BRAND = re.compile(r"(?:(?:来自|出自)?(?<![A-Za-z])(?:BRAND ?)+(?![A-Za-z])(?:品牌|家)?的?)")
_SPACE_IN_CHINESE = re.compile(rf"(?<=[{HAN}])\s+(?=[{HAN}])")
_SPACE_BY_MARK = re.compile(rf"(?<=[{_CHINESE}])\s+(?=[{_CHINESE}])")
_HAN_CHARACTER = re.compile(f"[{HAN}]")
_CONTACT = re.compile(
    r"[\w.+-]@[\w-]+\.\w|https?://|www\.|(?<!\w)@\w{2}|(?:\d[ ().-]{0,2}){8}\d"
    r"|(?:微信|qq|vx|wechat)号?\s*[:：]?\s*[a-z]{0,20}\d{3}",
    re.IGNORECASE,
)


def clean_text(text: str) -> str:
    """The text without placeholders, doubled spaces or spaces between Chinese characters.

    A clause that holds <UNK> goes whole, because it has a hole in it.
    """
    text = re.sub(" {2,}", " ", text)
    if _UNKNOWN_WORD.search(text):
        text = _without_broken_clauses(text)
    if not _HAN_CHARACTER.search(text):
        return text
    text = _BRAND.sub("", text)
    # Many spaces separate words; a few stand for commas.
    is_segmented = 5 * text.count(" ") > len(text)
    text = _SPACE_IN_CHINESE.sub("" if is_segmented else "，", text)
    return re.sub("，(?=[，。！])", "", _SPACE_BY_MARK.sub("", text)).lstrip("， ")


def has_contact_details(text: str) -> bool:
    """An e-mail address, link, @handle, telephone number or chat account."""
    return bool(_CONTACT.search(text))


def _without_broken_clauses(text: str) -> str:
    kept: list[str] = []
    for clause in _CLAUSE.findall(text):
        if not _UNKNOWN_WORD.search(clause):
            kept.append(clause)
        elif kept and kept[-1][-1] in "，,；;" and clause[-1] in "。！？.!?":
            kept[-1] = kept[-1][:-1] + clause[-1]  # the sentence now ends here
    return "".join(kept).strip()
