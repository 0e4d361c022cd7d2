"""Whether a phrase is denied by the words around it."""

from collections.abc import Sequence

from fairseq_s2p.text.tokens import PUNCTUATION


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


NEGATORS = _words("not no non never neither nor without lacks lacking hardly 不 没 无 非 未")
CLAUSE_ENDS = PUNCTUATION | _words(
    "and but yet though although however while whereas because so also which with 但 却 而 且"
)
_NEW_STATEMENT = CLAUSE_ENDS | _words("it they is are has 's near")
# A negator beside one of these denies nothing: "not only", "not far from", "why not", 非常.
_IDIOMS = _words(
    """notonly notjust notfar notsure notknow notforget notmiss notbad notworry whynot nodoubt
    nomatter nowonder nofurther ohno 不仅 不但 不只 不光 不单 不错 不过 不论 不管 不少 不失 不愧
    不同 不妨 不禁 不乏 不得 不怕 不用 非常 无论 无比 无疑 无限 无需 无须 没错 未来 无不 得不"""
)
# What may stand between a negator and the value that it denies.
_FILLERS = _words(
    """a an the in at on by be very too that so all really quite rather somewhat exactly
    particularly especially overly terribly even actually sort kind of like damn darn located
    serve have offer come made from 是 太 很 算 够 那 么 有 含 在"""
)
# "Above average" is not "average".
_COMPARISONS = _words("above below over under than")
_NORMS = _words("average normal standard moderate medium")
_COPULAS = _words("is are was were : ?")
_PERMISSIONS = _words(
    "allowed welcome welcomed permitted admitted accepted available included offered supported"
)
_REFUSALS = _words("unfriendly unwelcome unavailable prohibited forbidden banned excluded")
_ANSWERS = _words("no false none 否 无")
_CLAIM_REACH = 6
_ASIDE_LENGTH = 4


def denies_value(tokens: Sequence[str], start: int, floor: int = 0) -> bool:
    """A negator governs the phrase at `start` itself: "not very cheap", "not in the centre".

    Nothing before `floor` is read.
    """
    place = start - 1
    if place >= floor and tokens[place] in _COMPARISONS and tokens[start] in _NORMS:
        return True
    while place >= floor and tokens[place] in _FILLERS:
        place -= 1
    return place >= floor and _negates(tokens, place)


def denies_claim(tokens: Sequence[str], start: int, end: int, floor: int = 0) -> bool:
    """A negator is in the phrase's clause: "not a good place for kids", "dogs aren't allowed"."""
    return _denied_before(tokens, start, floor) or _denied_after(tokens, end)


def _negates(tokens: Sequence[str], place: int) -> bool:
    return (
        tokens[place] in NEGATORS
        and "".join(tokens[place : place + 2]) not in _IDIOMS
        and "".join(tokens[max(place - 1, 0) : place + 1]) not in _IDIOMS
    )


def _denied_before(tokens: Sequence[str], start: int, floor: int) -> bool:
    for place in range(start - 1, max(start - _CLAIM_REACH - 1, floor - 1), -1):
        if _negates(tokens, place):
            return True
        if tokens[place] == ",":
            return _is_aside_after_not(tokens, place, floor)
        is_degree = tokens[place] == "so" and tokens[place - 1] == "not"
        if tokens[place] in _NEW_STATEMENT and not is_degree:
            return False
    return False


def _is_aside_after_not(tokens: Sequence[str], comma: int, floor: int) -> bool:
    """As in "isn't, you know, safe" and "isn't like, safe"."""
    before = tokens[max(comma - _ASIDE_LENGTH - 2, floor) : comma]
    if "not" not in before:
        return False
    between = before[len(before) - before[::-1].index("not") :]
    return bool(between) and (between[0] == "," or between[-1] == "like")


def _denied_after(tokens: Sequence[str], end: int) -> bool:
    has_copula = end < len(tokens) and tokens[end] in _COPULAS
    first, second = [*tokens[end + has_copula : end + has_copula + 2], ".", "."][:2]
    if first == "not":
        return second in _PERMISSIONS or second in PUNCTUATION
    return first in _REFUSALS or (first in _ANSWERS and second in CLAUSE_ENDS)
