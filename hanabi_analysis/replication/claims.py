"""The claims of the paper and the script, and the rules by which each is reproduced."""

import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from hanabi_analysis.api import Study, unedited
from hanabi_analysis.eger2017.questions import QUESTIONS
from hanabi_analysis.errors import CannotFitError, HanabiAnalysisWarning, InsufficientDataError
from hanabi_analysis.metadata import Method, attach_method, keeps_mark
from hanabi_analysis.replication import paper, script
from hanabi_analysis.stats import coefficients, kendall, means, mixed, ordinal, welch
from hanabi_analysis.stats.results import attached_method

ALPHA = 0.05
WEAK = 0.1  # up to here, the paper speaks of weak evidence
REPRODUCED, SAME, PARTLY, DIFFERENT, UNTESTED = VERDICTS = (
    "reproduced",
    "same conclusion",
    "partly",
    "not reproduced",
    "not tested",
)
Published = dict[str, Any]


class Finding(NamedTuple):
    """A claim, checked."""

    published: str
    computed: str | None
    verdict: str
    rule: str
    n: int | None = None
    dropped: int | None = None

    def on(self, n: int, dropped: int) -> "Finding":
        """The finding with the numbers of rows that were used and left out."""
        return self._replace(n=n, dropped=dropped)


Check = Callable[[Study, Published], Finding]


def quoted(published: Mapping[str, float]) -> Finding:
    """Record a value that the paper takes from elsewhere."""
    return Finding(_listed(published), None, UNTESTED, "Quoted from other work: not tested.")


def equal(published: Mapping[str, Any], computed: Mapping[str, Any]) -> Finding:
    """Judge counts, and anything else that either matches or does not."""
    rule = "Counts and letters: reproduced if all are equal."
    return _finding([_listed(published), _listed(computed)], published == computed, False, rule)


def ranking(published: Mapping[str, float], computed: Mapping[str, float]) -> Finding:
    """Judge the means of groups."""
    rule = "Means: reproduced if equal to one decimal; same conclusion if in the same order."
    texts = [_listed(values, ".1f") for values in (published, computed)]
    orders = [sorted(values, key=values.__getitem__) for values in (published, computed)]
    return _finding(texts, texts[0] == texts[1], orders[0] == orders[1], rule)


def simulation(
    published: Sequence[float], means: Sequence[float], errors: Sequence[float]
) -> Finding:
    """Judge the means of simulated games, given their standard errors."""
    rule = (
        "Self-play: reproduced if each mean is within rounding and three standard errors of the "
        "published one; same conclusion if the best and the worst pairing are the same."
    )
    both = (list(published), list(means))
    texts = [", ".join(f"{mean:.1f}" for mean in values) for values in both]
    close = all(abs(a - b) <= 0.05 + 3 * e for a, b, e in zip(*both, errors, strict=True))
    extremes = [(values.index(min(values)), values.index(max(values))) for values in both]
    return _finding(texts, close, extremes[0] == extremes[1], rule)


def shares(
    published: Mapping[str, Sequence[int]], computed: Mapping[str, Sequence[int]]
) -> Finding:
    """Judge counts out of totals."""
    rule = "Shares: reproduced if the counts are equal; same conclusion if on the same side of 50%."
    both = (published, computed)
    texts = [_listed({name: f"{k}/{total}" for name, (k, total) in v.items()}) for v in both]
    majorities = [[2 * k > total for k, total in values.values()] for values in both]
    return _finding(texts, texts[0] == texts[1], majorities[0] == majorities[1], rule)


def correlation(published: float, tau: float, p: float) -> Finding:
    """Judge a Kendall's tau that was published as significant."""
    rule = (
        f"Tau: reproduced if equal to two decimals; same conclusion if of that sign, p < {ALPHA}."
    )
    texts = [f"tau {published:.2f}", f"tau {tau:.2f}, {_p_phrase(p)}"]
    return _finding(texts, round(tau, 2) == published, tau * published > 0 and p < ALPHA, rule)


def significance(
    published: Mapping[str, float], p: float, detail: str = "", direction_holds: bool = True
) -> Finding:
    """Judge a p that was published as a number, as a bound, or only as significant or not."""
    rule = (
        "Tests: the effect must point the published way. Reproduced if p is equal to four "
        "decimals, or meets the published bound; same conclusion if both p are below "
        f"{ALPHA}, or both between {ALPHA} and {WEAK}."
    )
    if "p" in published:
        text, matches = _p_phrase(published["p"]), round(p, 4) == published["p"]
        same = all((p < level) == (published["p"] < level) for level in (ALPHA, WEAK))
    elif "p_below" in published:
        text, matches, same = f"p < {published['p_below']}", p < published["p_below"], p < ALPHA
    else:
        text = f"p {'<' if published['significant'] else '>'} {ALPHA}"
        matches = same = (p < ALPHA) == published["significant"]
    texts = [text, f"{detail}, {_p_phrase(p)}" if detail else _p_phrase(p)]
    return _finding(texts, direction_holds and matches, direction_holds and same, rule)


def directions(signs: Mapping[str, int], effects: Mapping[str, tuple[float, float]]) -> Finding:
    """Judge effects whose signs alone were published. Each has an estimate and a p."""
    rule = (
        f"Directions: reproduced if every effect has the published sign, with p < {ALPHA}; "
        "partly if at least one has."
    )
    holds = [
        effects[name][0] * sign > 0 and effects[name][1] < ALPHA for name, sign in signs.items()
    ]
    published = [f"{name} {'above' if sign > 0 else 'below'} 0" for name, sign in signs.items()]
    computed = [
        f"{name} {estimate:+.2f}, {_p_phrase(p)}" for name, (estimate, p) in effects.items()
    ]
    verdict = PARTLY if any(holds) else DIFFERENT
    if all(holds):
        verdict = REPRODUCED
    return Finding("; ".join(published), "; ".join(computed), verdict, rule)


def unrecovered(finding: Finding) -> Finding:
    """Judge a test that the paper describes too loosely to repeat."""
    rule = "Enjoyment by band: the paper's bands are not given, so only an equal p counts."
    verdict = REPRODUCED if finding.verdict == REPRODUCED else DIFFERENT
    return finding._replace(verdict=verdict, rule=rule)


@keeps_mark
def claims(study: Study) -> pd.DataFrame:
    """Each claim of the paper and of the authors' R script, beside its value on ``study``.

    Returns ``id``, ``claim``, ``source``, ``published``, ``computed``, ``verdict``, the ``rule``
    that gave it, ``n`` and ``dropped``. Only the public data and its snapshot get verdicts: other
    data can neither reproduce the paper nor fail to. Where a study cannot support a claim's test,
    ``computed`` says why.

    >>> claims(study).set_index("id").published["sample_size"]
    'people 224, games 1211'
    """
    study, rows = unedited(study), []
    for name, entry in paper.published().items():
        try:
            finding = _check(name, study, entry["published"])._asdict()
        except InsufficientDataError as error:
            finding = {"computed": f"cannot be computed: {error}"}
        rows.append({"id": name, "claim": entry["claim"], "source": entry["source"], **finding})
    table = pd.DataFrame(rows, columns=["id", "claim", "source", *Finding._fields])
    if study.edition is None:
        table["verdict"] = None
    table = table.astype(
        {"n": "Int64", "dropped": "Int64", "verdict": pd.CategoricalDtype(list(VERDICTS))}
    )
    return attach_method(table, Method("claims"))


def _finding(texts: Sequence[str], reproduced: bool, same_conclusion: bool, rule: str) -> Finding:
    verdict = SAME if same_conclusion else DIFFERENT
    if reproduced:
        verdict = REPRODUCED
    return Finding(texts[0], texts[1], verdict, rule)


def _listed(values: Mapping[str, Any], form: str = "") -> str:
    return ", ".join(f"{name} {value:{form}}" for name, value in values.items())


def _check_survey(study: Study) -> None:
    if not study.participants.answered.any():
        raise InsufficientDataError("Nobody in this study answered the survey.")
    if not set(QUESTIONS) <= set(study.codebook.question):
        raise InsufficientDataError("This study did not ask the questions of the 2017 survey.")


def _check(name: str, study: Study, published: Published) -> Finding:
    if name in _OF_THE_SURVEY:
        _check_survey(study)
    check = (_OF_THE_GAMES | _OF_THE_SURVEY)[name]
    with warnings.catch_warnings(
        record=True, action="always", category=HanabiAnalysisWarning
    ) as caught:
        finding = check(study, published)
    if caught:  # a caveat belongs beside its value, without the formula and the diagnosis
        caveat = re.sub(r"^'.*~.*?'", "the fit", str(caught[0].message)).split(": ")[0]
        return finding._replace(computed=f"{finding.computed}; {caveat}")
    return finding


def _row(table: pd.DataFrame, column: str, value: str) -> Any:
    matches = table[table[column] == value]
    if matches.empty:
        raise CannotFitError(f"the study has no {column} {value!r}")
    return matches.iloc[0]


def _count(count: Callable[[pd.DataFrame], dict[str, Any]]) -> Check:
    """A check that counts participants."""

    def check(study: Study, published: Published) -> Finding:
        counts = count(study.participants)
        computed = {name: int(counts.get(name, 0)) for name in published}
        return equal(published, computed).on(len(study.participants), 0)

    return check


def _age_range(people: pd.DataFrame) -> dict[str, Any]:
    if people.age.isna().all():
        raise CannotFitError("nobody gave their age")
    bands = QUESTIONS["age"].labels
    return {"from": bands[people.age.min()][:2], "to": bands[people.age.max()][-2:]}


def _complete_rows(study: Study, published: Published) -> Finding:
    complete = len(script.rows(study, complete=True))
    return equal(published, {"surveys": complete}).on(len(study.surveys), 0)


def _figure(figure: int, table: str, study: Study, _: Published) -> Finding:
    printed = means(paper.figure_scores(figure), "ai")
    ours = means(getattr(study, table), "ai", errors="model")  # the paper's means are of games
    ours, n = ours[ours.n > 0], ours.n.sum()
    published = dict(zip(printed.ai, printed["mean"], strict=True))
    computed = {ai: _row(ours, "ai", ai)["mean"] for ai in published}
    return ranking(published, computed).on(n, len(getattr(study, table)) - n)


def _self_play() -> Finding:
    """Check the paper's Table II, which needs no study."""
    table = paper.self_play()
    finding = simulation(list(table.published), list(table["mean"]), list(table.sd / table.n**0.5))
    return finding._replace(computed=f"simulated: {finding.computed}").on(table.n.sum(), 0)


def _anova(study: Study, published: Published) -> Finding:
    row = _row(paper.anova(study), "term", "ai")
    return significance(published, row.p).on(row.n, row.dropped)


def _tukey(table: str, contrast: str, study: Study, published: Published) -> Finding:
    row = _row(paper.tukey(getattr(study, table)), "contrast", contrast)
    direction = row.estimate > 0 or published == {"significant": False}
    detail = f"{row.estimate:+.2f} points"
    return significance(published, row.p, detail, direction).on(row.n, row.dropped)


def _enjoyment(band: str, study: Study, published: Published) -> Finding:
    table = paper.enjoyment(study).query("n > 0")
    rows = [_row(table[table.band == band], "ai", ai) for ai in published]
    computed = {row.ai: (row.enjoyed, row.n) for row in rows}
    n = table.n.sum()
    return shares(published, computed).on(n, study.surveys.is_first.sum() - n)


def _enjoyment_p(study: Study, published: Published) -> Finding:
    row = _row(paper.enjoyment_tukey(study), "level", "full 13-17")
    return unrecovered(significance(published, row.p)).on(row.n, row.dropped)


def _kendall(rating: str, study: Study, published: Published) -> Finding:
    row = kendall(study.participants, "intention", rating).iloc[0]
    if pd.isna(row.tau):
        raise CannotFitError(f"too few people rated both intention and {rating}")
    return correlation(published["tau"], row.tau, row.p).on(row.n, row.dropped)


def _smallest_p(tests: pd.DataFrame, name: str, published: Published) -> Finding:
    """A claim that none of several tests is significant."""
    tests = tests.dropna(subset="p")
    if tests.empty:
        raise CannotFitError("the model has no such term")
    row = tests.sort_values("p").iloc[0]
    detail = f"smallest of {len(tests)}: {row[name]}"
    return significance(published, row.p, detail).on(row.n, row.dropped)


def _mod1(study: Study, published: Published) -> Finding:
    return _smallest_p(script.anova(study, "mod1").query("term != 'ai'"), "term", published)


def _mod3(study: Study, published: Published) -> Finding:
    table = script.anova(study, "mod3")
    interactions = [name for name, parts in attached_method(table).terms.items() if len(parts) > 1]
    return _smallest_p(table[table.term.isin(interactions)], "term", published)


def _chi_square(study: Study, published: Published) -> Finding:
    return _smallest_p(script.acceptance(study), "by", published)


def _letters(study: Study, published: Published) -> Finding:
    tables = {model: script.tukey(study, model) for model in published}
    computed = {
        model: table.versus[(table.level == "intentional") & (table.p < ALPHA)]
        for model, table in tables.items()
    }
    texts = [
        {f"{model}: from": " and ".join(ais) or "neither" for model, ais in apart.items()}
        for apart in (published, computed)
    ]
    return equal(texts[0], texts[1]).on(tables["mod1"].n[0], tables["mod1"].dropped[0])


def _time(study: Study, published: Published) -> Finding:
    table = coefficients("score ~ ai + participant + time", study.games)
    row = _row(table.dropna(subset="estimate"), "term", "time")
    detail = f"{row.estimate:+.3f} points a day"
    if pd.isna(row.p):  # nearly everyone played on one day
        rule = "An estimate that rests on too few people: not tested."
        untested = Finding(f"p < {ALPHA}", f"{detail}, from too few people", UNTESTED, rule)
        return untested.on(row.n, row.dropped)
    return significance(published, row.p, detail, row.estimate < 0).on(row.n, row.dropped)


def _learning(study: Study, published: Published) -> Finding:
    """Test learning within each person, since those who chose to play on may differ."""
    formula = "score ~ ai + participant + ai:log(game_number)"
    table = coefficients(formula, study.games).dropna(subset="p")
    rows = {ai: _row(table, "term", f"ai[{ai}]:log(game_number)") for ai in published}
    effects = {ai: (row.estimate, row.p) for ai, row in rows.items()}
    return directions(published, effects).on(table.n.iloc[0], table.dropped.iloc[0])


def _both_beat_outer(study: Study, published: Published) -> Finding:
    every_game = mixed("score ~ ai + log(game_number)", study.games, pairs="ai")
    signs, effects = {}, {}
    for games, table in {"first": welch(study.participants), "all": every_game}.items():
        for contrast, sign in published.items():
            row = _row(table, "contrast", contrast)
            name = f"{attached_method(table).sides[contrast][0]} ({games})"
            signs[name], effects[name] = sign, (row.estimate, row.p)
    return directions(signs, effects).on(every_game.n[0], every_game.dropped[0])


def _full_rated_higher(study: Study, published: Published) -> Finding:
    """For each rating: full against the better of the others, and the test of the AI as a whole."""
    effects, tables = {}, []
    for rating in published:
        tables.append(table := ordinal(f"{rating} ~ ai", study.participants, pairs="ai"))
        over_outer = _row(table, "contrast", "full - outer").estimate
        over_intentional = -_row(table, "contrast", "intentional - full").estimate
        effects[rating] = (min(over_outer, over_intentional), table.p_term[0])
    fewest = min(tables, key=lambda table: table.n[0])
    return directions(published, effects).on(fewest.n[0], fewest.dropped[0])


_OF_THE_GAMES: dict[str, Check] = {
    "table2_simulation": lambda *_: _self_play(),
    "osawa_baseline": lambda _, published: quoted(published),
    "sample_size": _count(lambda p: {"people": len(p), "games": p.games_played.sum()}),
    "group_sizes": _count(lambda p: dict(p.ai.value_counts())),
    "figure6": partial(_figure, 6, "participants"),
    "figure7": partial(_figure, 7, "games"),
    "tukey_first_intentional_outer": partial(_tukey, "participants", "intentional - outer"),
    "tukey_first_intentional_full": partial(_tukey, "participants", "intentional - full"),
    "tukey_first_full_outer": partial(_tukey, "participants", "full - outer"),
    "tukey_all_full_outer": partial(_tukey, "games", "full - outer"),
    "tukey_all_intentional_full": partial(_tukey, "games", "intentional - full"),
    "learning": _learning,
    "conclusion_both_beat_baseline": _both_beat_outer,
    "script_time": _time,
}
_OF_THE_SURVEY: dict[str, Check] = {
    "consent": _count(lambda p: {"people": (p.publish == "yes").sum()}),
    "age_range": _count(_age_range),
    "gamers": _count(lambda p: dict(p.gamer.value_counts(), blank=p.gamer.isna().sum())),
    "frequent_players": _count(lambda p: {"people": (p.boardgameexp == "expert").sum()}),
    "anova_ai": _anova,
    "enjoyment_mid_scores": partial(_enjoyment, "13-17"),
    "enjoyment_mid_scores_p": _enjoyment_p,
    "enjoyment_high_scores": partial(_enjoyment, "18+"),
    "kendall_intention_like": partial(_kendall, "like"),
    "kendall_intention_skill": partial(_kendall, "skill"),
    "conclusion_full_perceived_better": _full_rated_higher,
    "script_complete_rows": _complete_rows,
    "script_mod1_covariates": _mod1,
    "script_tukey_letters": _letters,
    "script_mod3_interactions": _mod3,
    "script_chi_square": _chi_square,
}


def _p_phrase(p: float) -> str:
    """To the paper's four decimals."""
    return "p < 0.0001" if p < 0.0001 else f"p = {p:.4f}"
