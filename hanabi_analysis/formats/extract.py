"""The two CSV files of the authors' ``extract.py``."""

import csv
import io
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from hanabi_analysis.errors import FileError
from hanabi_analysis.formats.text import Problem, quote

GAME_FIELDS = ("id", "ai", "deck", "score", "time", "first")
SURVEY_FIELDS = ("id", "ai", "deck", "score")  # then the answers
_LAST_SECOND = 253_402_300_799  # of the year 9999


class GameKey(NamedTuple):
    """All that ``games.csv`` says about which game a row is."""

    participant: str
    ai: str
    deck: int | None
    score: int


def write(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """A file in the authors' layout: CRLF, a space after each comma, None as a blank.

    Their R script depends on that space: it refers to levels such as ``" outer"``.
    """
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(header)
    for first, *rest in rows:
        writer.writerow([first, *(" " if value is None else f" {value}" for value in rest)])
    return out.getvalue().encode()


def read_times(file: str, lines: list[str]) -> tuple[dict[GameKey, list[float]], list[Problem]]:
    """The Unix times in a ``games.csv``, and an error for each row that cannot be read."""
    times: dict[GameKey, list[float]] = {}
    problems = []
    for line, row in _rows(file, lines, GAME_FIELDS[:5]):
        try:
            if not row["time"]:
                continue
            deck, score, time = (_number(row, name) for name in ("deck", "score", "time"))
            if deck % 1 or score % 1:
                raise ValueError("the deck and the score must be whole numbers")
            if not 0 <= time <= _LAST_SECOND:
                raise ValueError(f"the time {quote(row['time'])} is not in Unix seconds")
        except ValueError as error:
            problems.append(Problem.of(FileError(file, line, str(error))))
        else:
            key = GameKey(row["id"].lower(), row["ai"].lower(), int(deck), int(score))
            times.setdefault(key, []).append(time)
    return times, problems


def _number(row: dict[str, str], name: str) -> float:
    text = row[name].replace(",", ".")  # a decimal comma
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if "e" in text.lower() and math.isfinite(value):
        raise ValueError(f"the {name} {quote(row[name])} was rounded, as spreadsheets do")
    if not math.isfinite(value):
        raise ValueError(f"the {name} {quote(row[name])} is not a plain number")
    return value


def _rows(
    file: str, lines: list[str], fields: Sequence[str]
) -> Iterator[tuple[int, dict[str, str]]]:
    """The rows below the first line that names all ``fields``, whatever separates them."""
    for start, line in enumerate(lines):
        if fields[-1] not in line.lower():
            continue
        for delimiter in ",;\t|":
            reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
            try:
                header = [name.strip().lower() for name in next(reader)]
                if not set(fields) <= set(header):
                    continue
                for cells in reader:
                    cells = [cell.strip() for cell in cells] + [""] * (len(header) - len(cells))
                    if any(cells):
                        yield start + reader.line_num, dict(zip(header, cells, strict=False))
            except csv.Error as error:
                raise FileError(file, start + reader.line_num, str(error)) from None
            return
    raise FileError(file, 1, f"has no header with the columns {', '.join(fields)}")
