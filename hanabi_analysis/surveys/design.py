"""What ``study.toml`` says of the design: factors, covariates, moderators, outcomes and labels."""

from dataclasses import replace

from hanabi_analysis.study.codebook import TEXT
from hanabi_analysis.study.contents import Contents
from hanabi_analysis.study.unsettled import Unsettled
from hanabi_analysis.surveys.config import SCORES, StudyConfig
from hanabi_analysis.surveys.players import AiNames
from hanabi_analysis.text import quote


def labels_of(ais: AiNames, config: StudyConfig) -> dict[str, str]:
    """By AI, under the name that its games have."""
    labels = {}
    for name, label in config.labels.items():
        if ai := ais.find(name):
            labels[ai] = label
        elif config.ais is not None or ais.ais:
            raise config.unknown("no AI is called", name, ais.ais, "labels")
    return labels


def with_design(study: Contents, config: StudyConfig) -> tuple[Contents, list[Unsettled]]:
    """The study with the columns that have a part in its models."""
    errors = []

    def accepted(key: str) -> tuple[str, ...]:
        columns = []
        for name in getattr(config, key):
            if not _has_values(name, study, config):
                continue  # which has an error of its own
            if cause := _misfit(key, name, study):
                message = f"{key} cannot have {quote(name)}: {cause}."
                errors.append(config.unsettled(message, key, name))
            else:
                question = study.asked.questions.get(name)
                columns.append(question.name if question else name)
        return tuple(columns)

    study = replace(
        study,
        factors=accepted("factors"),
        covariates=accepted("covariates"),
        moderators=accepted("moderators"),
        primary=accepted("primary"),
    )
    return study, errors


def _has_values(name: str, study: Contents, config: StudyConfig) -> bool:
    if name in (*SCORES, *study.asked.scales):
        return True
    question, entry = study.asked.questions.get(name), config.entry(name)
    if question is None or question.kind == TEXT:
        return False
    return question.chooses or not (entry and entry.chooses)


def _misfit(key: str, name: str, study: Contents) -> str | None:
    """Why a column cannot have this part."""
    question = study.asked.questions.get(name)
    is_outcome = name in SCORES or study.asked.per_block(name) or (question and question.chooses)
    if key == "factors" and name in SCORES:
        return "that is the games' score. Declare your question under another name"
    if key == "factors" and (question is None or question.per_game):
        return "a factor is a question about the person or a block"
    if key in ("covariates", "moderators") and is_outcome:
        return f"it is about a block of games, and {key} are about the person"
    if key == "moderators" and question and not question.ordered:
        return "its answers have no order. List it under `factors` instead"
    if key == "primary" and not is_outcome:
        return "it is about the person, and an outcome is about a block of games"
    return None
