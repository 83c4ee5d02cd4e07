"""What was understood of a study's design and surveys, for a researcher to check."""

from collections import Counter
from collections.abc import Iterable

from hanabi_analysis.errors import counted
from hanabi_analysis.study import consent
from hanabi_analysis.study.codebook import CHOICE, NUMBER, Question
from hanabi_analysis.study.contents import Block, Contents
from hanabi_analysis.text import natural

_MOST_NAMES, _MOST_ORDERS = 20, 8


def overview(study: Contents) -> dict[str, list[str]]:
    """Lines of text under their headings. A study with no known people has none."""
    if not study.blocks:
        return {}
    source = "study.toml states" if study.stated_design else "the games show"
    design = f"{study.design} people, as {source}" if study.design else "no two AIs to compare"
    ais = [[block.ai or "no AI" for block in own] for own in study.blocks.values()]
    conditions = Counter(ai for own in ais for ai in set(own))
    orders = Counter(map(", then ".join, ais)).most_common() if max(map(len, ais)) > 1 else []
    others = sum(count for _, count in orders[_MOST_ORDERS:])
    codebook = study.asked
    asked = {
        n: q for n, q in codebook.questions.items() if any(n in a for a in study.surveys.values())
    }
    asked.pop(codebook.consent, None)
    texts = [question.name for question in asked.values() if not question.declared]
    asked = {name: question for name, question in asked.items() if question.declared}

    def is_rated(block: Block) -> bool:
        given = study.answers_in(block).items()
        return any(asked[n].per_block and asked[n].accepts(a) for n, a in given if n in asked)

    rated = ({b.ai or "no AI" for b in filter(is_rated, own)} for own in study.blocks.values())
    raters = Counter(ai for own in rated for ai in own)
    lines = {name: _question(study, name, question) for name, question in asked.items()}
    found = {
        "Design": [design],
        "People per AI": [f"{count:,} {ai}" for ai, count in sorted(conditions.items())],
        "People per order": [f"{count:,} {order}" for order, count in orders[:_MOST_ORDERS]]
        + [f"{others:,} in other orders"] * bool(others),
        "People who answered about each AI": [
            f"{raters[ai]:,} {ai}" for ai in sorted(conditions) if asked
        ],
        "Cautions": list(study.unplaced_answers),
        "About each game": [lines[name] for name, q in asked.items() if q.per_game],
        "About each block": [lines[n] for n, q in asked.items() if q.per_block and not q.per_game],
        "About the person": [lines[name] for name, q in asked.items() if not q.per_block],
        "Scales": [
            f"{name}: {', '.join(i + ' (reversed)' * (i in scale.reverse) for i in scale.items)}"
            for name, scale in codebook.scales.items()
        ],
        "Not declared, and so kept as text": [", ".join(texts)] if texts else [],
        "Games, no survey": _names(p for p in study.blocks if not _surveyed(study, p)),
        "Survey, no games": _names([*study.without_games, *_unplaced_surveys(study)]),
        "May not be published": _names(consent.withheld(study).people),
        "Left out, and only counted": [
            f"{reason}: {counted(people, 'participant')}, {counted(games, 'game')}"
            for reason, people, games in study.left_out
        ],
        "Stops a public export": [*study.refusals.unplaced[:_MOST_NAMES], *study.refusals.unread],
    }
    return {heading: lines for heading, lines in found.items() if lines}


def _question(study: Contents, name: str, question: Question) -> str:
    """Its answers or its range, and how many answers count."""
    given = [answers[name] for answers in study.surveys.values() if name in answers]
    used, kind = list(filter(question.accepts, given)), question.kind
    if kind == CHOICE:
        kind = (" < " if question.ordered else ", ").join(question.labels)
    elif kind == NUMBER and used:
        kind += f", from {min(used, key=float)} to {max(used, key=float)}"
    others = f", and {len(given) - len(used):,} counted as NA" * (len(given) > len(used))
    return f"{question.name}: {kind} ({counted(len(used), 'answer')}{others})"


def _surveyed(study: Contents, person: str) -> bool:
    return bool(
        study.first_survey(person) in study.surveys or study.answers_in(*study.blocks[person])
    )


def _unplaced_surveys(study: Contents) -> set[str]:
    placed = {name for name, owner in study.owners.items() if owner in study.blocks}
    return study.surveys.keys() - placed - {game.id for game in study.games}


def _names(names: Iterable[str]) -> list[str]:
    ordered = sorted(names, key=natural)
    more = f", and {len(ordered) - _MOST_NAMES:,} more" * (len(ordered) > _MOST_NAMES)
    return [", ".join(ordered[:_MOST_NAMES]) + more if ordered else "nobody"]
