"""The answer of `network` in words, and its tables."""

from collections.abc import Iterator

from lagsift.analyses.network.schema import Link, NetworkResult
from lagsift.show.tables import Table, rounded, table_of, written_p
from lagsift.show.view import View

_MOST_NAMED = 5
_MISSES_SHOWN = 5


def _sentences(result: NetworkResult) -> Iterator[str]:
    settings, links = result.settings, result.links
    found = sorted((link for link in links if link.significant), key=lambda link: -link.information)
    rate = f"at a false discovery rate of {rounded(100 * settings.alpha)}%"
    if found:
        verb = "are" if found[1:] else "is"
        named = _some([f"{link.source} → {link.target} ({_at_lags(link)})" for link in found])
        count = f"Of {len(links):,} possible links, {len(found):,} {verb}"
        yield f"{count} significant {rate}: {named}."
    else:
        closest = f"{links[0].source} → {links[0].target}"
        yield f"None of the {len(links):,} possible links is significant {rate}."
        yield f"The closest is {closest} (q = {written_p(links[0].q_value)})."
    if result.same_step:
        named = _some([f"{pair.first} and {pair.second}" for pair in result.same_step])
        yield f"Related at the same step, with no direction: {named}."
    if words := result.allowed_for.in_words():
        yield f"This allows for {words}."


def _at_lags(link: Link) -> str:
    return f"lag{'s' * (len(link.lags) > 1)} {', '.join(map(str, link.lags))}"


def _some(items: list[str]) -> str:
    more = len(items) - _MOST_NAMED
    return "; ".join(items[:_MOST_NAMED] + [f"and {more:,} more"] * (more > 0))


def _tables(result: NetworkResult) -> list[Table]:
    leading = result.links[: sum(link.significant for link in result.links) + _MISSES_SHOWN]
    evidence = {"p_value": "p", "q_value": "q"}
    links = table_of(
        "The significant links, and the closest others. Lags are steps before the target",
        leading,
        {"source": "source", "target": "target", "information": "nats", "standard_error": "±"}
        | evidence
        | {"lags": "significant at lags"},
        {},
    )
    headings = {"first": "column", "second": "with", "information": "nats"} | evidence
    same_step = table_of("Pairs that stay related at lag 0", result.same_step, headings, {})
    return [links, same_step] if result.same_step else [links]


VIEW = View("Which columns drive which?", _sentences, {}, more_tables=_tables)
