"""The server's survey files, ``survey<ID>.log``: one ``question answer`` pair a line."""

from typing import NamedTuple

from hanabi_analysis.formats.text import WARNING, Problem, quote


class Answer(NamedTuple):
    """An answer as the file words it."""

    text: str
    line: int


def write(answers: dict[str, str]) -> bytes:
    """The file for these answers, by the log's names for the questions."""
    return "".join(f"{question} {answer}\n" for question, answer in answers.items()).encode()


def read(file: str, lines: list[str]) -> tuple[dict[str, Answer], list[Problem]]:
    """The answers by question, in lower case. A question answered in two ways has no answer."""
    answers: dict[str, Answer] = {}
    contradicted: set[str] = set()
    problems = []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        question, _, text = " ".join(line.split()).partition(" ")
        question = question.lower()
        if not text:
            message = f"the question {quote(question)} has no answer"
        elif question not in answers:
            answers[question] = Answer(text, number)
            continue
        elif answers[question].text.lower() == text.lower():
            message = f"repeats the answer to {quote(question)}"
        else:
            contradicted.add(question)
            first = answers[question]
            message = (
                f"{quote(question)} is {quote(text)} here and {quote(first.text)} "
                f"on line {first.line}; it counts as unanswered"
            )
        problems.append(Problem(file, number, WARNING, message))
    return {key: answer for key, answer in answers.items() if key not in contradicted}, problems
