"""The answer of `network` in words, and its tables."""

from collections.abc import Iterator

from lagsift.analyses.network.schema import NetworkResult
from lagsift.base.text import joined, rounded
from lagsift.show.labels import short_names
from lagsift.show.tables import Table, table_of, written_p
from lagsift.show.view import View

_MOST_NAMED = 5
_MISSES_SHOWN = 5
_LONGEST_NAME = 30  # The summary repeats names, and the table has them whole.


def _sentences(result: NetworkResult) -> Iterator[str]:
    links, words = result.links, result.words
    found = [link for link in links if link.significant]
    short = short_names(result.settings.columns, _LONGEST_NAME)
    rate = f"at a false discovery rate of {rounded(100 * result.settings.alpha)}%"
    if found:
        sources: dict[str, list[str]] = {}
        for link in found[:_MOST_NAMED]:
            earlier = f"{words.lagged(short[link.source], link.lags)} earlier"
            sources.setdefault(short[link.target], []).append(earlier)
        named = "; ".join(
            f"{target} depends on {joined(own, last=', and ')}" for target, own in sources.items()
        )
        which = f". The surest {_MOST_NAMED}" if found[_MOST_NAMED:] else ""
        count = f"Of {len(links):,} possible links, {len(found):,} {'are' if found[1:] else 'is'}"
        yield f"{count} significant{which}: {named}."
        yield f"That is {rate}. A link shows what helps to predict, and is no proof of a cause."
    else:
        yield f"None of the {len(links):,} possible links is significant {rate}."
        closest = links[0]
        yield (
            f"The closest is from {short[closest.source]} to {short[closest.target]} "
            f"(q = {written_p(closest.q_value)})."
        )
    if result.same_step:
        pairs = [f"{short[pair.first]} with {short[pair.second]}" for pair in result.same_step]
        yield f"Related at the same step, with no direction: {joined(pairs, _MOST_NAMED)}."
    if allowed := result.allowed_for.in_words(words):
        yield f"This allows for {allowed}."


def _tables(result: NetworkResult) -> Iterator[Table]:
    words, found = result.words, sum(link.significant for link in result.links)
    which = "The significant links" if found else "The links that came closest"
    others = ", then the closest others" * (0 < found < len(result.links))
    glossary = (
        "p is the chance of such evidence by luck, q allows for the number of pairs tried, and "
        "nats measure information."
    )
    evidence = {"p": "p_value", "q": "q_value", "nats": "information"}
    yield table_of(
        "links",
        f"{which}{others}. {glossary}",
        result.links[: found + _MISSES_SHOWN],
        {
            "from": "source",
            "to": "target",
            "after": lambda link: words.spans(link.lags) if link.significant else "no link shown",
            **evidence,
            "±": "standard_error",
        },
    )
    yield table_of(
        "same_step",
        f"Pairs that are related at the same step. {glossary}",
        result.same_step,
        {"column": "first", "with": "second", **evidence},
    )


VIEW = View("Which columns drive which?", _sentences, _tables)
