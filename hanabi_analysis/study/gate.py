"""The one gate through which anything about a person reaches a file that we write.

An export passes `for_export`, a saved replay or position `for_picture`, and an analysis, and so a
report, `for_results`. `consent` decides who has agreed, and `redaction` which words are safe.
"""

from dataclasses import replace
from typing import NamedTuple

from hanabi_analysis.errors import ArgumentError, ConsentError, counted, warn
from hanabi_analysis.game.record import AI, Record, Seat
from hanabi_analysis.output import LeftOut
from hanabi_analysis.study import consent, exclusions, redaction
from hanabi_analysis.study.anonymous import anonymized
from hanabi_analysis.study.contents import Contents, Refusals
from hanabi_analysis.study.unsettled import check_settled
from hanabi_analysis.text import quote

# Whom an export is for. Each shows less than the one before it.
PRIVATE, PUBLIC, ANONYMOUS = AUDIENCES = ("private", "public", "anonymous")
NO_CONSENT = "no consent to publication"
_PARTNER = "played only with someone without consent"
_CHOICES = """Choose what to export:
  --public      only those who consented, without answers that are not known to be safe
  --anonymous   the same, under new names and without times or free text
  --private     everyone, as they are; keep that export to yourself
In Python, pass public=True, anonymous=True or private=True."""
_MOST_LISTED = 10


class Release(NamedTuple):
    """What may be written, and for whom."""

    contents: Contents
    audience: str


def for_export(
    study: Contents, public: bool = False, anonymous: bool = False, private: bool = False
) -> Release:
    """What an export holds. Without a choice, it is the public one if that leaves nobody out."""
    if private and (public or anonymous):
        raise ArgumentError("an export is private, or else public or anonymous; choose one")
    check_settled(study.errors)
    if _is_invented(study) and not (public or anonymous):
        return Release(study, PUBLIC)
    if private:
        return Release(study, PRIVATE)
    held = consent.withheld(study)
    if (held.games or held.surveys) and not (public or anonymous):
        cause = f"nothing was written, because the study has {held} without consent to publication."
        raise ConsentError(f"{cause}{_how_to_state_consent(study)} {_CHOICES}")
    if doubts := _doubts(study.refusals):
        alternative = "--private (in Python, private=True) exports everyone, for your own use."
        raise ConsentError(f"nothing was written, because {doubts}\n{alternative}")
    if anonymous:
        return Release(anonymized(_published(study, held, anonymous=True)), ANONYMOUS)
    return Release(_published(study, held, anonymous=False), PUBLIC)


def withheld_games(study: Contents) -> dict[str, str]:
    """By ID, the games that may not be shown to others, each with the reason."""
    if _is_invented(study):
        return {}
    reasons = {}
    if doubts := _doubts(study.refusals):
        reasons = {game.id: doubts for game in study.games}
    lacking = "not everyone who played this game has consented to publication."
    return reasons | dict.fromkeys(consent.withheld(study).games, lacking)


def for_picture(record: Record, withheld: str | None, simulated: bool, private: bool) -> Record:
    """A game as a saved replay or position shows it. ``withheld`` is from `withheld_games`."""
    if private:
        return record
    if withheld:
        alternative = "--private (in Python, private=True) saves it for your own use."
        raise ConsentError(f"nothing was written, because {withheld}\n{alternative}")
    if simulated:
        return record
    seats = [
        seat if seat.actor == AI else Seat("Human" if seat.actor else "Player", seat.actor)
        for seat in record.seats
    ]
    return replace(record, id="", seats=tuple(seats))  # a game's ID can be a person's


def for_results(study: Contents) -> Contents:
    """Everyone's data, to be summed up, without any words that could say who someone is."""
    check_settled(study.errors)
    study = redaction.with_neutral_wording(study, redaction.naming_anyone(study))
    study = redaction.with_general_reasons(study, kept=study.own_reasons)
    return redaction.without_own_words(study)


def _is_invented(study: Contents) -> bool:
    """Simulated games are nobody's, unless they go on from a real game that is withheld."""
    return study.simulated and not study.refusals.unplaced


def _how_to_state_consent(study: Contents) -> str:
    if any(study.codebook.consent in answers for answers in study.surveys.values()):
        return ""
    return " No answer on consent was found; [consent] in study.toml names that question."


def _doubts(refusals: Refusals) -> str:
    """Why it cannot be known who has refused, and what would settle it; or nothing."""
    doubts = list(refusals.unread)
    if refusals.unplaced:
        places = "".join(f"  - {place}\n" for place in refusals.unplaced[:_MOST_LISTED])
        doubts.append(
            f"someone may have refused and it is not known who:\n{places}"
            "Restore the files or names that tell whose these are. If you know that one concerns "
            "nobody else in the study, list it under `ignore` in study.toml: a file by its name, "
            'and a row as "survey.csv:12". Move a damaged survey or log out of the study instead.'
        )
    return "\nAlso, ".join(doubts)


def _published(study: Contents, held: consent.Withheld, anonymous: bool) -> Contents:
    """The study for the public. One warning says all that is held back."""
    rest = exclusions.without(study, _PARTNER, held.people, held.games, is_general=True)
    rest = rest.subset(rest.games, rest.surveys.keys() - held.surveys, keep_errors=False)
    added = rest.exclusions[len(study.exclusions) :]
    of_refusers = [row for row in added if row.game or row.participant in held.people]
    rest = exclusions.without_rows(rest, of_refusers, [], held.games)
    rest = replace(rest, refusals=Refusals())
    rest = redaction.with_neutral_wording(rest, redaction.naming_anyone(study))
    rest = exclusions.with_counts_only(redaction.with_general_reasons(rest), held.games)
    rest = exclusions.with_count(rest, LeftOut(NO_CONSENT, len(held.people), len(held.games)))
    rest = exclusions.with_count(rest, LeftOut(exclusions.IDLE, len(study.without_games), 0))
    hidden = redaction.names_in(study) - (set() if anonymous else redaction.names_in(rest))
    safe = redaction.screened(rest, hidden, anonymous)
    notes = []
    if held.games or held.surveys:
        notes.append(
            f"Left out {held} without consent to publication.{_how_to_state_consent(study)}"
        )
    notes += _held_back(rest, safe, anonymous)
    if unread := sorted(safe.asked.questions.keys() - redaction.closed_questions(safe)):
        notes.append(
            f"Published free text or long numbers in {', '.join(map(quote, unread))}, as "
            "study.toml asks. Read those answers before you share this."
        )
    if study.problems:
        notes.append("Left out the list of problems, which quotes answers and names files.")
    if notes:
        warn(" ".join(notes))
    return safe


def _held_back(study: Contents, safe: Contents, anonymous: bool) -> list[str]:
    """Sentences on the answers that ``safe`` lacks, and how to include them."""
    cut = [q for name, given in study.surveys.items() for q in given if q not in safe.surveys[name]]
    whole = sorted(set(cut) - safe.asked.questions.keys())
    notes = []
    if whole:
        examples = ", ".join(map(quote, whole[:_MOST_LISTED])) + ", ..." * (
            len(whole) > _MOST_LISTED
        )
        notes.append(
            f"Held back {counted(len(whole), 'column')}: {examples}. To publish one, read its "
            "answers, and then declare it in study.toml as [questions.NAME]. That does not release "
            "a question that names "
            + ("a player, or free text." if anonymous else "someone without consent.")
        )
    if single := sum(name not in whole for name in cut):
        notes.append(
            f"Left out {counted(single, 'answer')} that named someone without consent, or that "
            "the question does not offer; to publish the latter, add it to the question's answers."
        )
    return notes
