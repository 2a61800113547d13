"""What the words in column names and dates mean, in English and the main European languages."""

import re
import unicodedata
from functools import lru_cache


def _meanings(**spellings: str) -> dict[str, str]:
    return {word: meaning for meaning, words in spellings.items() for word in words.split()}


_NAMES = _meanings(
    date="date datetime timestamp datum fecha dato zeitstempel unix unixtime ds ts when",
    time="time times t zeit uhrzeit temps tiempo tempo tijd tid elapsed epoch ms millis period",
    counter="index idx step steps timestep sample tick frame iteration iter generation",
    row="i k n no nr obs row recno scan rownames record id unnamed",
    year="year years yr yy yyyy jahr annee an ano anno jaar ar",
    quarter="quarter qtr quartal trimestre",
    month="month months mon mo mth mm monat mois mes mese maand",
    week="week weeks wk woche kw semaine semana",
    day="day days dy dd doy tag jour dia giorno dag",
    hour="hour hours hr hh he stunde heure hora ora uur",
    minute="minute minutes min mn mi",
    second="second seconds sec secs ss",
    season="season seas half weekday dow shift",
    group="group run set trial series subject replicate rep experiment session episode segment "
    "trajectory realization realisation participant patient station site gruppe lauf",
)
TIME_MEANINGS = set(_NAMES.values()) - {"row", "season", "group"}
_QUALIFIER = re.compile(
    r"id|no|nr|num|number|name|label|unique|index|idx|utc|gmt|local|stamp|start|end|ending|of|year|"
    r"time|[mun]?s|secs?|seconds|min|minutes|h|hours|d|days|in|elapsed|step|\d+"
)
UNIT = re.compile(
    r"[(\[].*|.*[°%/^].*|[-\W]*|\d+[sdn]|units?|(deg|degrees) ?[cfk]?|[ymd]{2,4}[-.][-.ymdh: s]+"
    r"|[kmgµnch]?(m|g|s|w|wh|v|a|pa|hz|l|j|n|bar)[23²³]?|[ckfh]|pp[mb]|eur|usd|utc|ts|rn|avg|smp",
    re.IGNORECASE,
)
PROSE = re.compile(r"\w(?: [a-zß-ÿ]{2,20},?){4}")

_MONTHS = [
    "january januar janner janvier enero gennaio janeiro januari",
    "february februar fevrier febrero febbraio fevereiro februari",
    "march marz maerz mrz mars marzo marco maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei maj",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august aout agosto augustus augusti",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dicembre dezembro",
]
MONTHS = {
    word[:length]: month
    for month, words in enumerate(_MONTHS, 1)
    for word in words.split()
    for length in range(3, len(word) + 1)
}
"""Each name of a month, and each abbreviation."""

# A terminal's escape sequences, control characters, surrogates, and marks that reorder text.
_UNPRINTABLE = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]{0,40}[@-~]|\x1b\][^\x07\x1b]{0,200}(?:\x07|\x1b\\)"
    r"|[\0-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ud800-\udfff\ufeff]"
)


def without_controls(text: str) -> str:
    if text.isprintable():
        return text
    return _UNPRINTABLE.sub("", re.sub(r"[\t-\r\x85\u2028\u2029]+", " ", text))


def plain(text: str) -> str:
    """Lower case, without accents."""
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.lower()))


@lru_cache(maxsize=4096)
def meaning(name: str) -> str | None:
    """What a column so named holds: `Time (s)` is a time, and `time spent` or `T` is not."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.split(r"[(\[/]", name[:80])[0].strip())
    words = re.findall(r"[^\W\d_]+|\d+", plain(name))
    if name == "#":
        return "row"
    if name[:1] == "T" and words[0] == "t":
        return None
    for word in sorted(words, key=lambda word: _NAMES.get(word) == "row"):
        if word in _NAMES and all(other == word or _QUALIFIER.fullmatch(other) for other in words):
            return _NAMES[word]
    return None
