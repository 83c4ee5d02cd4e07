"""What was understood of a study's design and surveys, for a researcher to check."""

from collections import Counter
from collections.abc import Iterable

from hanabi_analysis.errors import counted
from hanabi_analysis.study import consent
from hanabi_analysis.study.codebook import CHOICE, NUMBER, Question
from hanabi_analysis.study.contents import Block, Contents
from hanabi_analysis.text import natural

_MOST_NAMES, _MOST_ORDERS = 20, 8
_NO_AI = "no AI"
_ABOUT = {"game": "each game", "block": "each block", "person": "the person"}


def overview(study: Contents) -> dict[str, list[str]]:
    """Lines of text under their headings. A study with no known people has none."""
    if not study.blocks:
        return {}
    sections = _design(study) | _questions(study) | _people(study)
    return {heading: lines for heading, lines in sections.items() if lines}


def _design(study: Contents) -> dict[str, list[str]]:
    source = "study.toml states" if study.stated_design else "the games show"
    design = f"{study.design} people, as {source}" if study.design else "no two AIs to compare"
    met = [[block.ai or _NO_AI for block in blocks] for blocks in study.blocks.values()]
    players = Counter(ai for ais in met for ai in set(ais))
    orders = Counter(map(", then ".join, met)).most_common() if max(map(len, met)) > 1 else []
    order_lines = [f"{count:,} {order}" for order, count in orders[:_MOST_ORDERS]]
    if others := sum(count for _, count in orders[_MOST_ORDERS:]):
        order_lines.append(f"{others:,} in other orders")
    raters = Counter[str]()
    for blocks in study.blocks.values():
        raters.update({block.ai or _NO_AI for block in blocks if _is_rated(study, block)})
    ais = sorted(players)
    return {
        "Design": [design],
        "People per AI": [f"{players[ai]:,} {ai}" for ai in ais],
        "People per order": order_lines,
        "People who answered about each AI": [f"{raters[ai]:,} {ai}" for ai in ais if raters],
        "Cautions": list(study.unplaced_answers),
    }


def _is_rated(study: Contents, block: Block) -> bool:
    for name, answer in study.answers_in(block).items():
        question = study.asked.questions[name]
        if question.declared and question.per_block and question.accepts(answer):
            return True
    return False


def _questions(study: Contents) -> dict[str, list[str]]:
    codebook = study.asked
    answered = {name for answers in study.surveys.values() for name in answers}
    sections: dict[str, list[str]] = {f"About {what}": [] for what in _ABOUT.values()}
    texts = []
    for name, question in codebook.questions.items():
        if name not in answered or name == codebook.consent:
            continue
        if question.declared:
            heading = f"About {_ABOUT[codebook.about(name)]}"
            sections[heading].append(_question(study, name, question))
        else:
            texts.append(question.name)
    sections["Scales"] = []
    for name, scale in codebook.scales.items():
        items = (f"{item} (reversed)" if item in scale.reverse else item for item in scale.items)
        sections["Scales"].append(f"{name}: {', '.join(items)}")
    return sections | {"Not declared, and so kept as text": [", ".join(texts)] if texts else []}


def _people(study: Contents) -> dict[str, list[str]]:
    return {
        "Games, no survey": _names(p for p in study.blocks if not _surveyed(study, p)),
        "Survey, no games": _names([*study.without_games, *_unplaced_surveys(study)]),
        "May not be published": _names(consent.withheld(study).people),
        "Left out, and only counted": [
            f"{reason}: {counted(people, 'participant')}, {counted(games, 'game')}"
            for reason, people, games in study.left_out
        ],
        "Stops a public export": [*study.refusals.unplaced[:_MOST_NAMES], *study.refusals.unread],
    }


def _question(study: Contents, name: str, question: Question) -> str:
    """Its answers or its range, and how many answers count."""
    given = [answers[name] for answers in study.surveys.values() if name in answers]
    used, kind = list(filter(question.accepts, given)), question.kind
    if kind == CHOICE:
        kind = (" < " if question.ordered else ", ").join(question.labels)
    elif kind == NUMBER and used:
        kind += f", from {min(used, key=float)} to {max(used, key=float)}"
    counts = counted(len(used), "answer")
    if len(given) > len(used):
        counts += f", and {len(given) - len(used):,} counted as NA"
    return f"{question.name}: {kind} ({counts})"


def _surveyed(study: Contents, person: str) -> bool:
    return bool(
        study.first_survey(person) in study.surveys or study.answers_in(*study.blocks[person])
    )


def _unplaced_surveys(study: Contents) -> set[str]:
    placed = {name for name, owner in study.owners.items() if owner in study.blocks}
    return study.surveys.keys() - placed - {game.id for game in study.games}


def _names(names: Iterable[str]) -> list[str]:
    ordered = sorted(names, key=natural)
    if len(ordered) > _MOST_NAMES:
        ordered[_MOST_NAMES:] = [f"and {len(ordered) - _MOST_NAMES:,} more"]
    return [", ".join(ordered) or "nobody"]
