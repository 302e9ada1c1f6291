"""Chooses the quotes of an f-string, and of a string in one of its fields, for the package hash.

The text is a row of runs: its literal parts and its fields. Each kind of quote reaches along the
row up to the first run that it cannot hold without a backslash, and the one that reaches furthest
is used. Nearly always some reach the end.
"""

from __future__ import annotations

from collections.abc import Sequence

#: Of quotes that are equally good, the first is used.
_QUOTES = ("'", '"', '"""', "'''")


class Run:
    """A stretch of a string, and its spelling between quotes that it does not hold itself."""

    def __init__(self, text: str, is_in_field: bool) -> None:
        self.text = text
        unchanged = "'\"\n\t" if is_in_field else "'\""
        is_plain = text.isprintable() and "\\" not in text
        letters = (c if c in unchanged else repr(c)[1:-1] for c in text)
        self.spelling = text if is_plain else "".join(letters)

    def suits(self, quote: str) -> bool:
        return quote not in self.spelling and (len(quote) == 3 or "\n" not in self.spelling)

    def touches(self, quote: str) -> bool:
        """Whether its last letter would run into the closing quote."""
        return self.spelling.endswith(quote[0])


def quoted(runs: Sequence[Run]) -> str:
    body = "".join([run.spelling for run in runs])
    if "'" not in body and '"' not in body and "\n" not in body:
        return f"'{body}'"
    body, quote = _spelled(runs, _QUOTES) or ("".join(map(_in_single_quotes, runs)), "'''")
    return quote + body + quote


def _in_single_quotes(run: Run) -> str:
    return "".join(["\\'" if c == "'" else repr(c)[1:-1] for c in run.text])


def _spelled(runs: Sequence[Run], quotes: Sequence[str]) -> tuple[str, str] | None:
    """The runs as one text, and which of `quotes` goes around it. None if none of them can."""
    reach = {
        quote: next((index for index, run in enumerate(runs) if not run.suits(quote)), len(runs))
        for quote in quotes
    }
    end = max(reach.values())
    body = ""
    for index, run in enumerate(runs[:end]):
        must_guard = all(run.touches(quote) for quote in quotes if reach[quote] > index)
        body += f"{run.spelling[:-1]}\\{run.spelling[-1]}" if must_guard else run.spelling

    # A quote is the worse the later a run touches it.
    best = [quote for quote in quotes if reach[quote] == end]
    best.sort(key=lambda quote: [run.touches(quote) for run in reversed(runs[:end])])
    if end == len(runs):
        return body, best[0]

    # This run defeats them all, so it gets Python's backslashes, which settle the kind of quote.
    literal = repr(runs[end].text)
    settled = [quote for quote in best if quote[0] == literal[0]][:1]
    rest = _spelled(runs[end + 1 :], settled) if settled else None
    return rest and (body + literal[1:-1] + rest[0], rest[1])
