"""A study with a study.toml: its people, its faults, `init` and `check`, and its exports."""

import itertools
import os
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import hanabi_analysis as ha
from hanabi_analysis.cli import main
from hanabi_analysis.surveys import schema
from tests import invented
from tests.invented import PEOPLE, REFUSER, TOML, as_csv, expected_blocks, qualtrics, wide, write
from tests.logs import game_log
from tests.study.refusals import FORMATS, damage, leave_out_what_is_damaged

quietly = pytest.mark.filterwarnings("ignore::hanabi_analysis.HanabiAnalysisWarning")
NO_SURVEY = 'games = "games"\nais = ["bot-*"]\n'


def blocks(study, columns=None):
    return study.blocks[columns or list(expected_blocks()[0])].to_dict("records")


def test_the_folder_its_file_and_its_zip_give_one_study(tmp_path):
    folder = write(tmp_path / "study")
    archive = shutil.make_archive(str(tmp_path / "zipped"), "zip", tmp_path, "study")
    shutil.make_archive(str(tmp_path / "games"), "zip", folder / "games")
    (tmp_path / "apart").mkdir()
    apart = TOML.replace('"games"', '"../games.zip"').replace(
        '"survey.csv"', r"'..\study\survey.csv'"
    )
    (tmp_path / "apart" / "study.toml").write_text(apart, "utf-16")
    for path in (folder, folder / "study.toml", archive, tmp_path / "apart"):
        study = ha.load_study(path, strict=True)
        assert blocks(study) == expected_blocks()
        assert (study.title, study.design) == ("Two bots", "within")


def manual(page):
    return (Path(__file__).parents[2] / "docs" / page).read_text("utf-8")


def examples(page, kind):
    return re.findall(f"```{kind}\n(.*?)```", manual(page), re.S)


def test_the_manuals_file_and_example_work(tmp_path, monkeypatch, capsys):
    [survey], [toml], [code] = (
        examples("own-study.md", kind) for kind in ("csv", "toml", "python")
    )
    _, of_draft, of_check = examples("own-study.md", "text")
    folder, people = tmp_path / "my-study", [f"P{n:02}" for n in range(1, 13)]
    played = {p: [ai for ai in invented.order(n) for _ in "12"] for n, p in enumerate(people, 1)}
    invented.write_games(folder, played)
    header, *rows = survey.splitlines()
    rows = [person + row[3:] for person, row in zip(people, itertools.cycle(rows))]
    (folder / "survey.csv").write_text("\n".join([header, *rows]))
    monkeypatch.chdir(tmp_path)

    assert main(["init", "my-study/"]) == 0
    draft = (folder / "study.toml").read_text()
    assert of_draft in draft
    corrected = set(toml.splitlines()) - set(re.sub("(?m)^# ", "", draft).splitlines())
    assert corrected == {"range = [18, 99]", 'reverse = ["trust_2"]'}

    (folder / "study.toml").write_text(toml)
    assert main(["check", "my-study/"]) == 0
    assert set(of_check.splitlines()) <= set(capsys.readouterr().out.splitlines())

    exec(code, names := {})
    assert names["blocks"][["ai", "trust", "effort"]][:4].to_numpy().tolist() == [
        ["bot-a", (6 + 8 - 2) / 2, 20],
        ["bot-b", (3 + 8 - 5) / 2, 70],
        ["bot-b", (2 + 8 - 7) / 2, 85],
        ["bot-a", (5 + 8 - 1) / 2, 35],
    ]
    assert list(Path("paper").rglob("*.tex"))
    analysis = ha.Analysis("my-study")
    assert not analysis.study.blocks.device.cat.ordered
    assert "Phone" in analysis.sample().results["sample"].level.tolist()
    assert analysis.survey_and_score().results["background"].x.tolist() == ["age"]


def test_the_manual_has_every_key():
    sections = [*schema.Section.__subclasses__(), *schema.Entry.__subclasses__()]
    named = set(re.findall(r"`\[*(\w+)", manual("own-study.md")))
    assert {key for section in sections for key in section.known_keys()} <= named


def test_the_example_of_the_page_on_data_works(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    [code] = examples("data.md", "python")
    exec(code, names := {})
    assert_frame_equal(names["again"].games, names["study"].games)


def test_the_ai_may_sit_in_either_seat(tmp_path):
    study = ha.load_study(write(tmp_path))
    assert set(study.seats.query("actor == 'ai'").seat) == {0, 1}
    own = study.games.query("participant == 'Pat01'")
    assert own.game.tolist() == ["8", "9", "10", "11"]
    assert own.ai.tolist() == ["bot-b", "bot-b", "bot-a", "bot-a"]
    assert (own.block.tolist(), own.game_number.tolist()) == ([1, 1, 2, 2], [1, 2, 3, 4])


def renamed(names):
    return {
        file: game | {"players": [names.get(player, player) for player in game["players"]]}
        for file, game in invented.games().items()
    }


@quietly
def test_people_may_have_the_numbers_of_games_for_names(tmp_path):
    names = {person: f"{8 + n:03}" if n else "9" for n, person in enumerate(PEOPLE)}
    names["Pat02"] = "20"  # which is a game of the person who refuses
    rows = [row | {"PID": int(names[row["PID"]])} for row in wide()]
    study = ha.load_study(write(tmp_path / "in", rows, **renamed(names)))
    assert study.blocks.effort.notna().all()
    study.export(tmp_path / "out", public=True)
    published = ha.load_study(tmp_path / "out").participants.participant
    assert set(published) == set(names.values()) - {names[REFUSER]}


def test_between_people_a_scale_is_about_their_one_ai(tmp_path):
    rows = [{k.removeprefix("B1_"): v for k, v in row.items() if k[:2] != "B2"} for row in wide()]
    later = {f"games/{8 + 4 * i + n}.json": None for i in range(6) for n in (2, 3)}
    study = ha.load_study(write(tmp_path, rows, TOML.replace('block = "B{block}_"', ""), **later))
    assert (study.design, blocks(study)) == ("between", expected_blocks()[::2])
    assert study.codebook.set_index("question").about[["trust", "effort"]].tolist() == [
        "block",
        "person",
    ]
    assert study.participants.trust.tolist() == study.blocks.trust.tolist()


@quietly
def test_a_game_of_two_people_is_in_the_blocks_of_both_and_needs_both_to_consent(tmp_path):
    games = invented.games()
    for n, players in ((8, ["Pat01", REFUSER]), (9, [REFUSER, "Pat01"])):
        games[f"games/{n}.json"] |= {"players": players, "id": f"0000000{n}"}
    games |= dict.fromkeys(["games/20.json", "games/21.json"])  # the refuser's own first block
    study = ha.load_study(write(tmp_path / "in", **games))
    assert study.seats.query("game == '00000008'").actor.tolist() == ["human", "human"]
    assert study.blocks.query("ai.isna()").participant.tolist() == ["Pat01", REFUSER]
    assert study.blocks.effort[:2].tolist() == [1.5, 2.5]
    study.export(tmp_path / "out", public=True)
    assert not [
        word
        for word in ("00000008", "00000009", REFUSER)
        if word in invented.contents(tmp_path / "out")
    ]
    assert blocks(ha.load_study(tmp_path / "out"), ["exp", "effort"])[0] == {
        "exp": "None",
        "effort": 2.5,
    }


def test_a_control_group_with_human_partners_keeps_its_ratings(tmp_path):
    rows = [{k.removeprefix("B1_"): v for k, v in row.items() if k[:2] != "B2"} for row in wide()]
    games = {f"games/{8 + 4 * i + n}.json": None for i in range(6) for n in range(i > 1, 4)}
    games["games/8.json"] = invented.games()["games/8.json"] | {"players": PEOPLE[:2]}
    study = ha.load_study(write(tmp_path, rows, TOML.replace('block = "B{block}_"', ""), **games))
    assert study.blocks.ai.isna().tolist() == [True] * 2 + [False] * 4
    assert study.blocks.trust.tolist() == [row["trust"] for row in expected_blocks()[::2]]


def test_questions_of_ones_own_in_server_logs_are_answers(tmp_path):
    files = {f"log/game{n}.log": game_log(n) for n in (1, 2)}
    files |= {"log/survey1.log": "t1 1\nt2 6\nexp 3\n", "log/survey2.log": "t1 7\nt2 2\nexp 12\n"}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    with pytest.warns(ha.HanabiAnalysisWarning, match="'hanabiexp' was answered with '3'"):
        ha.load_study(tmp_path)
    toml = '[questions.exp]\nrange = [0, 99]\n[scales.t]\nitems = ["T1", "T2"]\nreverse = ["t2"]'
    toml += "\nrange = [1, 7]"
    (tmp_path / "study.toml").write_text(toml)
    for path in (tmp_path, tmp_path / "log"):
        assert blocks(ha.load_study(path), ["t", "exp"]) == [
            {"t": 1.5, "exp": 3},
            {"t": 6.5, "exp": 12},
        ]


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("title", "titel", "1: there is no key 'titel'; did you mean 'title'?"),
        ('"games"', '"game"', "2: there is no file or folder 'game'; did you mean 'games'?"),
        ("bot-*", "bot_a", "3: no player is called 'bot_a'; did you mean 'bot-a'?"),
        (
            '"bot-*"]',
            '"bot-*"]\ndesign = "withn"',
            "4: design cannot be 'withn'; did you mean 'within'?",
        ),
        (
            "survey.csv",
            "surveys.csv",
            "6: there is no file or folder 'surveys.csv'; did you mean 'survey.csv'?",
        ),
        ('"PID"', '"P_ID"', "7: survey.csv has no column 'P_ID'; did you mean 'PID'?"),
        ('participant = "PID"', "", "5: surveys needs the key participant"),
        ("B{block}_", "C{block}_", "8: no column of survey.csv starts or ends with 'C{block}_'"),
        ('"share"', '"shar"', "11: No survey has a column for 'shar'; did you mean 'share'?"),
        ("I agree", "I agre", "12: nobody answered 'share' with 'I agre'; did you mean 'I agree'?"),
        ("answers", "anwsers", "15: [questions.exp] has no key 'anwsers'; did you mean 'answers'?"),
        ('"1-10"', '"none"', "15: questions.exp.answers has 'none' twice"),
        ("[scales", "[questions.EXP]\n[scales", "20: questions has 'EXP' twice"),
        ("answers", "range = [1, 3]\nanswers", "15: questions.exp cannot have a range beside"),
        ('"PID"', '["PID"]', "7: surveys.participant must be one text in quotes"),
        (
            '["trust_2"]',
            '["trust2"]',
            "22: scales.trust has no item 'trust2'; did you mean 'trust_2'?",
        ),
        ('["trust_1",', '["exp",', "20: The scale 'trust' has items with different answers"),
        ("scales.trust", "scales.score", "20: The scale 'score' has the name of a column"),
        (
            '"Two bots"',
            "\u201cTwo bots\u201d",
            "1: is not TOML: Invalid value; put text in straight quotes",
        ),
        ("title =", 'practice = "1"\ntitle =', "practice must be a whole number, with no quotes"),
        ("title =", "practice = -1\ntitle =", "practice must be a whole number"),
        ('["trust_2"]', '["trust_2"]\ndesign = "within"', "23: design must stand above the first"),
    ],
)
def test_a_fault_is_named_with_its_line_and_the_nearest_right_word(
    tmp_path, capsys, right, wrong, message
):
    assert main(["check", str(write(tmp_path, toml=TOML.replace(right, wrong, 1)))]) == 1
    printed = "".join(capsys.readouterr())
    assert (f"study.toml:{message}" if message[0].isdigit() else message) in printed


def test_check_says_what_it_understood(tmp_path, capsys):
    write(
        tmp_path,
        [*wide()[:5], wide()[5] | {"PID": "Stranger"}],
        **{"games/10.json": None, "games/11.json": None},
    )
    assert main(["check", str(tmp_path)]) == 1
    out = " ".join(capsys.readouterr().out.split())
    for part in (
        "Design: within people, as the games show",
        "People per AI: 5 bot-a 6 bot-b",
        "People per order: 3 bot-a, then bot-b 2 bot-b, then bot-a 1 bot-b",
        "People who answered about each AI: 4 bot-a 4 bot-b",
        "Pat01 answered about more blocks than they have games for",
        "effort: number, from 11.5 to 42.5 (8 answers)",
        "exp: None < 1-10 < More than 10 (5 answers)",
        "trust: trust_1, trust_2 (reversed)",
        "Not declared, and so kept as text: StartDate, Status, IPAddress",
        "Games, no survey: Pat06 Survey, no games: Stranger",
        "May not be published: Pat04, Pat06",
    ):
        assert part in out


def test_check_prints_any_name_on_any_terminal(tmp_path):
    write(tmp_path, toml=TOML.replace("Two bots", "Zwölf"))
    code = "import sys; from hanabi_analysis.cli import main; sys.exit(main())"
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    out = subprocess.check_output([sys.executable, "-c", code, "check", tmp_path], env=environment)
    assert rb"Zw\xf6lf" in out


@pytest.mark.parametrize("form", ["wide", "long"])
def test_the_draft_loads_and_its_comments_complete_it(tmp_path, capsys, form):
    survey = as_csv(invented.forms(invented.long(), invented.google)) if form == "long" else None
    toml = write(tmp_path, survey, toml=None) / "study.toml"
    with pytest.warns(ha.HanabiAnalysisWarning, match="`hanabi-analysis init` drafts one"):
        ha.load_study(tmp_path)
    assert main(["init", str(tmp_path)]) == 0
    draft = toml.read_text()
    assert not [secret for secret in invented.SECRETS if secret in draft]

    assert main(["init", str(tmp_path)]) == 1
    assert "exists already" in capsys.readouterr().err
    assert toml.read_text() == draft

    scale = "trust" if form == "wide" else "far_agree"
    draft = re.sub("(?m)^# ", "", draft)
    toml.write_text(draft.replace("reverse = []", f'reverse = ["{scale}_2"]'))
    assert ha.load_study(tmp_path).blocks[scale].tolist() == [r["trust"] for r in expected_blocks()]
    assert main(["check", str(tmp_path)]) == 0
    assert f"May not be published:\n  {REFUSER}\n" in capsys.readouterr().out


@quietly
@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_tables_load_back_whole(tmp_path, format):
    rows = [
        row | {"Q 1?": -n / 3, "Mood": ["-1", "NA", "+1"][n % 3], "=x": "y"}
        for n, row in enumerate(wide())
    ]
    toml = TOML + '[questions.Mood]\nanswers = ["-1", "NA", "+1"]\nlabel = "<b>Mood</b>"'
    study = ha.load_study(write(tmp_path / "in", rows, toml))
    study.export(tmp_path / "out", format, private=True)
    again = ha.load_study(tmp_path / "out", strict=True)
    for name in ("blocks", "codebook", "participants", "surveys", "answers", "games", "problems"):
        assert_frame_equal(getattr(again, name), getattr(study, name))
    assert (again.title, again.blocks.attrs) == (study.title, study.blocks.attrs)


@quietly
def test_an_edited_answer_in_an_export_is_noticed(tmp_path):
    ha.load_study(write(tmp_path / "in")).export(tmp_path / "out", private=True)
    path = tmp_path / "out" / "surveys.csv"
    path.write_text(path.read_text().replace(",41.5", ",41.6"))
    with pytest.raises(ha.HanabiAnalysisError, match=r"surveys.csv:\d+: effort is 41.6"):
        ha.load_study(tmp_path / "out")


@pytest.mark.parametrize(
    ("format", "lost"), [("logs", "the codebook"), ("hanab-live", "the surveys")]
)
def test_other_formats_say_what_they_cannot_hold(tmp_path, capsys, format, lost):
    data = write(tmp_path / "in")
    assert (
        main(
            ["export", f"--data={data}", f"--out={tmp_path}/out", f"--format={format}", "--private"]
        )
        == 0
    )
    assert f"{format} cannot hold {lost}" in capsys.readouterr().err


def refusals():
    """Ways for the person to refuse. In all but the first, their own row agrees."""
    rows = wide()
    own = rows[3]
    agreeing = [row | {"share": "I agree"} for row in rows]
    whole = as_csv(qualtrics([*agreeing, own]))
    return {
        "own row": {"survey": rows},
        "no answer": {"survey": [*rows[:3], own | {"share": ""}, *rows[4:]]},
        "a later response": {"survey": [*agreeing, own]},
        "an unfinished one": {"survey": [*agreeing, own | {"Finished": "False"}]},
        "a preview": {"survey": [*agreeing, own | {"Status": "Survey Preview"}]},
        "another spelling": {"survey": [*agreeing, own | {"PID": " pat04"}]},
        "a row cut short": {"survey": whole[: whole.rindex(",No,")]},
        "named by another": {"survey": [rows[0] | {"comments": "I met pat04."}, *rows[1:]]},
        "a second survey": {
            "survey": agreeing,
            "toml": TOML + '[[surveys]]\nfile = "late.csv"\nparticipant = "who"',
            "late.csv": f"who,share\n{REFUSER},I withdraw\n",
        },
        "stops: a mistyped name": {"survey": [*agreeing, own | {"PID": "Pat4"}]},
        "stops: no name": {"survey": [*agreeing, own | {"PID": ""}]},
        "stops: a file that is not named": {"survey": agreeing, "wave2.csv": whole},
    }


def traces(folder):
    text = invented.contents(folder).lower() if folder.exists() else ""
    decks = [game["deck"][10:22] for game, _ in invented.played()[12:16]]
    marks = [REFUSER.lower(), "note of 3", *map(str.lower, invented.SECRETS)]
    for cards in decks:
        marks.append(" ".join(f"{'rygbw'[card['suitIndex']]}{card['rank']}" for card in cards))
        marks.append(str(cards)[1:-1].replace("'", '"').lower())
    return [mark for mark in marks if mark in text]


@quietly
@pytest.mark.parametrize("kind", refusals())
def test_a_refusal_in_any_response_withholds_the_person_or_stops_the_export(tmp_path, kind):
    study = ha.load_study(leave_out_what_is_damaged(write(tmp_path / "in", **refusals()[kind])))
    study.export(tmp_path / "all", private=True)
    assert len(traces(tmp_path / "all")) >= 6
    if kind.startswith("stops"):
        with pytest.raises(ha.HanabiAnalysisError, match=r"not known who|wave2\.csv"):
            study.export(tmp_path / "out", public=True)
    else:
        study.export(tmp_path / "out", public=True)
        assert not traces(tmp_path / "out")
        assert set(pd.read_csv(tmp_path / "out" / "blocks.csv").participant) == {*PEOPLE} - {
            REFUSER
        }


@quietly
@pytest.mark.slow
def test_no_damage_and_no_pair_of_formats_publishes_a_refusal(tmp_path):
    formats, published = [name for name in FORMATS if name != "extract"], 0
    for n, (first, second, _) in enumerate(itertools.product(formats[:3], formats, range(6))):
        rng, folder = random.Random(n), tmp_path / str(n)
        data = write(folder / "in", **rng.choice(list(refusals().values())))
        for _ in range(rng.randrange(3)):
            damage(data / "games", rng, keep=())
        try:
            leave_out_what_is_damaged(data)
            ha.load_study(data).export(folder / "private", first, private=True)
            if rng.random() < 0.3:
                damage(folder / "private", rng, keep=())
            ha.load_study(folder / "private").export(folder / "public", second, public=True)
        except ha.HanabiAnalysisError:
            assert not (folder / "public").exists()
        else:
            published += 1
            assert not traces(folder / "public"), n
    assert published > n / 3
