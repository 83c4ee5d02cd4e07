"""The part of an analysis that says who took part, and what is missing."""

import pandas as pd

from hanabi_analysis import stats, wording
from hanabi_analysis.errors import counted
from hanabi_analysis.own_study import methods
from hanabi_analysis.own_study.design import listed
from hanabi_analysis.own_study.methods import people
from hanabi_analysis.own_study.part import Part
from hanabi_analysis.own_study.plan import Plan
from hanabi_analysis.study import consent, redaction
from hanabi_analysis.study.redaction import FEWEST_PEOPLE

_NOT_KNOWN = "not known"
_MOST_ORDERS = 24  # to list: all those of four AIs


def sample(part: Part, plan: Plan) -> None:
    """The design, what is missing, and a paper's Table 1."""
    part.say(*methods.design(plan), *_gaps(plan))
    if methods.set_aside(plan) or plan.lacking:
        caption = "The people and games, from those recruited to those analysed."
        part.table("exclusions", methods.flow(plan), caption, simulated=plan.study.simulated)
    by_person = _conditions(plan).groupby(plan.blocks.participant).agg(", then ".join)
    by_person[by_person.index.isin(plan.contents.unordered)] = _NOT_KNOWN
    orders = by_person.value_counts().sort_index()
    is_known = (by_person != _NOT_KNOWN).any()
    if len(plan.blocks) > len(plan.people) and is_known and len(orders) <= _MOST_ORDERS:
        counts = orders.rename_axis("order").reset_index(name="people")
        caption = "The orders in which people played."
        part.table("orders", counts, caption, simulated=plan.study.simulated)
    _table_one(part, plan)
    _problems(part, plan)


def _conditions(plan: Plan) -> "pd.Series[str]":
    """Each block's AI, and its levels of the factors within people."""
    blocks, factors = plan.blocks, [plan.factors[name] for name in plan.within_factors]
    titles, names = {name: wording.title(name, blocks) for name in factors}, []
    for block in blocks[["ai", *factors]].to_dict("records"):
        levels = [f"{titles[name]}: {block[name]}" for name in factors]
        ai = [plan.label(block["ai"])] if len(plan.ais) > 1 or not levels else []
        names.append(" / ".join([*ai, *levels]))
    return pd.Series(names, blocks.index)


def _table_one(part: Part, plan: Plan) -> None:
    """The participants. A column or a mean of one or two people would be their own answers."""
    people = plan.people
    if len(people) < FEWEST_PEOPLE:
        part.say("The participants are too few to describe without showing their own answers.")
        return
    questions = plan.standalone("person", "scale", "number", "choice", "category")
    numbers = plan.standalone("person", "scale", "number")
    rare = [name for name in numbers if people[name].count() < FEWEST_PEOPLE]
    if rare:
        part.say(f"Too few people answered to give a mean of {listed(map(plan.title, rare))}.")
    means = [name for name in numbers if name not in rare]
    sizes = people.groupby("ai", observed=True)[["participant", *means]].count()
    met = plan.blocks.groupby("participant").ai.nunique()
    is_first_known = met.index[met > 1].intersection([*plan.contents.unordered]).empty
    is_first_known &= not plan.lacking_first
    is_split = is_first_known and len(sizes) > 1 and sizes.to_numpy().min() >= FEWEST_PEOPLE
    by_ai = ", by the AI that they met first" if met.max() > 1 else ", by AI"
    shown = [name for name in questions if name not in rare]
    if not (shown or is_split):  # the table would hold only the number of people
        return
    table = stats.sample(people, "ai" if is_split else None, shown)
    part.table("sample", table, f"The participants{by_ai if is_split else ''}.")


def _problems(part: Part, plan: Plan) -> None:
    """Count what was left out or noticed. No word of a message or a file's name is shown."""
    codebook, problems = plan.study.codebook, plan.study.problems
    unsafe = codebook[codebook.question.isin(redaction.unsafe_columns(plan.contents))]
    if hidden := unsafe.question[unsafe.kind != "text"].nunique():
        part.say(
            f"Left out because the answers could identify someone: {counted(hidden, 'question')}. "
            "To analyse one, name it in study.toml."
        )
    if len(problems):
        notes = counted(len(problems), "note")
        part.say(f"The command hanabi-analysis check lists {notes} on the study's files.")


def _gaps(plan: Plan) -> list[str]:
    """A sentence for each way in which data is missing, or may not be published."""
    games, blocks, person = plan.study.games, plan.blocks, plan.blocks.participant
    outside = ~games.game.isin(plan.games.game)
    sentences = []
    if not plan.between and (short := (blocks.ai.groupby(person).nunique() < len(plan.ais)).sum()):
        sentences.append(f"{people(short)} did not meet every AI; the blocks they played are kept.")
    if plan.between and (more := (blocks.ai.groupby(person).nunique() > 1).sum()):
        sentences.append(f"{people(more)} met more than one AI; the tests use their first.")
    if len(unfinished := plan.games.ai[plan.games.score.isna()]):
        by_ai = [
            f"{n:,} with {plan.label(str(ai))}"
            for ai, n in unfinished.value_counts(sort=False).items()
            if n
        ]
        sentences.append(f"Unfinished games have no score: {listed(by_ai)}.")
    if left_out := outside.sum():
        sentences.append(f"Left out for lack of a person or an AI: {counted(left_out, 'game')}.")
    asked = [
        q
        for about in ("person", "block")
        for q in plan.asked(about, "choice", "category", "number")
    ]
    if asked and (silent := (~blocks[asked].notna().any(axis=1).groupby(person).any()).sum()):
        sentences.append(f"{people(silent)} answered no question.")
    if strays := len(plan.contents.without_games):
        sentences.append(f"Left out for lack of games: the answers of {people(strays)}.")
    if withheld := len(consent.withheld(plan.contents).people & set(person)):
        sentences.append(
            f"This analysis includes {people(withheld)} without consent to publication, "
            "whose data a public export leaves out."
        )
    return sentences
