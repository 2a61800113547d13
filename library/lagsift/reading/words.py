"""What the words in column names and dates mean, in English and the main European languages."""

import re
import unicodedata


def _meanings(**spellings: str) -> dict[str, str]:
    return {word: meaning for meaning, words in spellings.items() for word in words.split()}


_NAMES = _meanings(
    date="date datetime timestamp datum fecha dato zeitstempel unix unixtime ds when",
    time="time times t zeit uhrzeit temps tiempo tempo tijd tid elapsed epoch ms millis period",
    counter="index idx step steps timestep sample tick frame iteration iter generation",
    row="i k n no nr obs row rownames record id unnamed",
    year="year years yr yy yyyy jahr annee an ano anno jaar ar",
    quarter="quarter qtr quartal trimestre",
    month="month months mon mo mth mm monat mois mes mese maand",
    week="week weeks wk woche kw semaine semana",
    day="day days dy dd doy tag jour dia giorno dag",
    hour="hour hours hr hh he stunde heure hora ora uur",
    minute="minute minutes min mn mi",
    second="second seconds sec secs ss",
    season="season seas half weekday",
    group="group run set trial series subject replicate rep experiment session episode segment "
    "trajectory realization realisation participant patient station site gruppe lauf",
)
TIME_MEANINGS = set(_NAMES.values()) - {"row", "season", "group"}
_QUALIFIER = re.compile(
    r"id|no|nr|num|number|name|label|unique|index|idx|utc|gmt|local|stamp|ending|of|year|time|"
    r"[mun]?s|secs?|seconds|min|minutes|h|hours|d|days|in|elapsed|step|\d+"
)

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


def plain(text: str) -> str:
    """Lower case, without accents."""
    letters = unicodedata.normalize("NFKD", text.lower())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def meaning(name: str) -> str | None:
    """What a column so named holds: `Time (s)` is a time, and `time spent` or `T` is not."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.split(r"[(\[/]", name)[0].strip())
    words = re.findall(r"[^\W\d_]+|\d+", plain(name))
    if name[:1] == "T" and words[0] == "t":
        return None
    for word in sorted(words, key=lambda word: _NAMES.get(word) == "row"):
        if word in _NAMES and all(other == word or _QUALIFIER.fullmatch(other) for other in words):
            return _NAMES[word]
    return None
