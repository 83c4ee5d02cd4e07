"""What ``study.toml`` says of the design: factors, covariates, primary outcomes and labels."""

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
    columns: dict[str, list[str]] = {"factors": [], "covariates": [], "primary": []}
    errors = []
    for key, accepted in columns.items():
        for name in getattr(config, key):
            question = study.asked.questions.get(name)
            has_values = name in (*SCORES, *study.asked.scales) or (
                question and question.kind != TEXT
            )
            if not has_values or _lacks_its_choice(name, study, config):
                continue  # which has an error of its own
            if cause := _misfit(key, name, study):
                errors.append(
                    config.unsettled(f"{key} cannot have {quote(name)}: {cause}.", key, name)
                )
            else:
                accepted.append(question.name if question else name)
    factors, covariates, primary = map(tuple, columns.values())
    return replace(study, factors=factors, covariates=covariates, primary=primary), errors


def _lacks_its_choice(name: str, study: Contents, config: StudyConfig) -> bool:
    entry = config.entry(name)
    return bool(entry and entry.chooses) and not study.asked.questions[name].chooses


def _misfit(key: str, name: str, study: Contents) -> str | None:
    """Why a column cannot have this part."""
    question = study.asked.questions.get(name)
    is_outcome = name in SCORES or study.asked.per_block(name) or (question and question.chooses)
    if key == "factors" and (question is None or question.per_game):
        return "a factor is a question about the person or a block"
    if key == "covariates" and is_outcome:
        return "it is about a block of games, and a covariate is about the person"
    if key == "primary" and not is_outcome:
        return "it is about the person, and an outcome is about a block of games"
    return None
