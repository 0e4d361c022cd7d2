"""The closed word classes of present-day English, which stand in for a part-of-speech tagger."""

import re

from fairseq_s2p.text.words import words
from fairseq_s2p.voice.edits import word_set

ARTICLES = word_set("a an the")
DETERMINERS = ARTICLES | word_set("my your his her its our their this that these those some every")
SUBJECTS = word_set(
    "i he she we they i'm i've i'll i'd he's she's we're we've they're it's that's there's"
)
SPEAKERS = word_set("i you we one it")
# These point at something in the persona's own story.
REFERRING = word_set("he she him her his they them their this these those here there")
COPULAS = word_set("is are was were")
AUXILIARIES = COPULAS | word_set(
    "am be been has have had do does did will would shall should can could may might must "
    "don't doesn't didn't isn't aren't won't can't not let"
)
CONJUNCTIONS = word_set("and but or so for yet nor")
SUBORDINATORS = word_set(
    "if when because though although while unless until till since whether where which who whom "
    "whose what how why that than as lest except before after neither"
)
PREPOSITIONS = word_set(
    "of in on at to from by with about into over under near upon through without"
)
CLOSED = (
    DETERMINERS | SUBJECTS | SPEAKERS | REFERRING | AUXILIARIES | CONJUNCTIONS | SUBORDINATORS
) | (PREPOSITIONS | word_set("me us no all"))
DEGREE = word_set(
    "very really quite rather pretty somewhat fairly extremely super totally truly highly "
    "relatively reasonably remarkably awfully terribly incredibly absolutely"
)
# Orders, partings, times and kin stand apart from a sentence as habits do, but only make sense
# in the scene that they come from.
SITUATED = word_set(
    "go follow begin wait stay stop help speak hold sit stand rise run get give take leave away "
    "fare farewell goodbye bye adieu night morning today tomorrow yesterday again thanks thank "
    "please sorry welcome then said says saying answered mother father son daughter brother sister "
    "wife husband uncle aunt cousin child children boy girl mum mom dad"
)
# Verbs with which a speaker comments on a statement: "I reckon", "I assure you".
COMMENTING = word_set(
    "think believe suppose guess reckon gather suspect imagine figure "
    "say swear warrant vow promise admit confess declare daresay mean"
)
ADDRESSING = word_set("pray beseech assure tell warrant promise")
# Words that are surely habits, even if a persona is only once seen to set them off.
MARKERS = word_set(
    "well oh ah wow hey gosh honestly frankly actually basically literally seriously obviously "
    "clearly certainly surely truly indeed naturally evidently apparently admittedly notably "
    "personally aha alas aye nay yea yeah yep yup whoa golly gee jeez crikey blimey hark lo "
    "behold forsooth verily zounds ooh yay hooray ahoy avast arr omg tbh ngl imo phew"
)
INTERJECTIONS = word_set(
    "o ay yes nope okay ok alright hi hello goodness heavens marry faith sblood prithee methinks "
    "look listen see come now hmm huh oops bravo yo lol btw anyway besides moreover furthermore "
    "however thus therefore hence still sure right like plus also overall granted amen eh meh ugh "
    "um uh er erm mind"
)
TITLES = word_set(
    "sir sirs madam ma'am lord lords lady ladies gentlemen friend friends mate buddy pal dude man "
    "bro guys folks dear darling love brethren sirrah"
)
NEGATIONS = word_set("no not never nothing none")
SENTENCE_ENDS = word_set(". ! ? ...")


def article_for(word: str) -> str | None:
    """None where spelling leaves it open: "a uniform" and "an umbrella", "an hour", "an LED"."""
    if re.match(r"(?!eu|ew|on[ce])[aeio]", word, re.IGNORECASE):
        return "an"
    return "a" if re.match(r"(?i:[bcdfgjklmnpqrstvwyz])[a-z]{2}", word) else None


def lower_words(text: str) -> list[str]:
    return words(text.lower().replace("’", "'"), "en")
