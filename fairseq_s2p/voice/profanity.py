"""Words that are never a habit, however often a persona uses them. Mild oaths are let through."""

import re

_PROFANITY = re.compile(
    r"\b(?:\w*fuck\w*|\w*shit\w*|cunts?|bitch\w*|ass(?:hole)?s?|arse\w*|bastards?|dicks?|piss\w*"
    r"|whore\w*|slut\w*|wank\w*|bollocks|fag(?:got)?s?|nigg\w+|retard(?:ed|s)?|wtf|stfu|lmf?ao|af)\b"
    r"|他妈|你妈|妈的|尼玛|卧槽|我操|我靠|傻[逼比b]|牛[逼b]|特么|tmd",
    re.IGNORECASE,
)


def is_profane(text: str) -> bool:
    return bool(_PROFANITY.search(text))
