"""A public export holds only what is known to be safe, and an anonymous one no name or time."""

import io
import json
import random
import warnings

import pandas as pd
import pytest

import hanabi_analysis as ha
from hanabi_analysis.cli import main
from tests import invented
from tests.study import refusals
from tests.study.refusals import FORMATS

pytestmark = pytest.mark.filterwarnings("ignore::hanabi_analysis.HanabiAnalysisWarning")
WITH_OTHER = invented.TOML.replace("[questions.exp]", "[questions.exp]\nother = true")


def everything_in(folder):
    """The names and contents of all files, in lower case."""
    found = []
    for path in filter(lambda path: path.is_file(), folder.rglob("*")):
        content = path.read_bytes()
        found += [str(path.relative_to(folder)), content.decode(errors="replace")]
        if content.startswith(b"PAR1"):
            found.append(pd.read_parquet(io.BytesIO(content)).to_csv())
    assert found
    return "\n".join(found).lower()


def load(folder, more=lambda i: {}, toml=invented.TOML, **files):
    rows = [row | more(i) for i, row in enumerate(invented.wide())]
    invented.write(folder, invented.as_csv(invented.plain_table(rows)), toml, **files)
    return ha.load_study(folder)


def identifying(i):
    return {"Wie heißt du?": f"Realname {i}", "q7": f"555010{i}", "q8": f"1990-04-0{i + 1}"}


@pytest.mark.parametrize("format", FORMATS)
def test_text_and_long_numbers_stay_in_whatever_their_header(tmp_path, format):
    load(tmp_path / "in", identifying).export(tmp_path / "out", format, public=True)
    text = everything_in(tmp_path / "out")
    assert [s for s in ("realname", "555010", "1990-04", "wie hei", "note of") if s in text] == []


def test_the_command_says_what_it_held_back_and_how_to_include_it(tmp_path, capsys):
    load(tmp_path / "in", identifying)
    with warnings.catch_warnings(action="always"):
        main(["export", "--data", str(tmp_path / "in"), "--out", str(tmp_path / "o"), "--public"])
    said = capsys.readouterr().err
    assert all(words in said for words in ("'q7'", "'comments'", "[questions.NAME]"))


def test_named_text_goes_out_unless_it_names_someone_withheld(tmp_path):
    told = ["Pat04 told me", "with Nogames", "Pat01 did", "fine", "fine", "fine"]
    rows = [row | {"comments": told[i]} for i, row in enumerate(invented.wide())]
    rows[0]["exp"] = "Other: ask Realname"
    rows.append(rows[1] | {"PID": "Nogames"})
    toml = WITH_OTHER + '[questions.comments]\nlabel = "Anything else?"\n'
    invented.write(tmp_path / "in", rows, toml)
    study = ha.load_study(tmp_path / "in")
    study.export(tmp_path / "raw", public=True)
    study.export(tmp_path / "private", private=True)
    ha.load_study(tmp_path / "private").export(tmp_path / "again", public=True)
    for name in ("answers.csv", "deals.json", "codebook.csv"):
        assert (tmp_path / "raw" / name).read_text() == (tmp_path / "again" / name).read_text()
    text = everything_in(tmp_path / "raw")
    assert "pat01 did" in text
    assert [word for word in ("pat04", "nogames", "realname") if word in text] == []


def test_a_long_number_in_a_declared_question_stops_the_export(tmp_path, capsys):
    toml = invented.TOML + "[questions.age]\nrange = [18, 99]"
    load(tmp_path / "in", lambda i: {"age": "31" if i else "79460000"}, toml)
    command = ["export", "--data", str(tmp_path / "in"), "--out", str(tmp_path / "out"), "--public"]
    assert main(command) == 1
    assert "no number from 18 to 99" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_part_of_a_study_names_nobody_who_refused(tmp_path):
    toml = 'factors = ["group"]\n' + invented.TOML.replace("Two bots", "With Pat04")
    study = load(tmp_path / "in", lambda i: {"group": "Realname" if i == 3 else "ab"[i % 2]}, toml)
    part = study.where(people=invented.PEOPLE[:3], reason="sat beside Pat04")
    part.export(tmp_path / "out", public=True)
    assert not any(word in everything_in(tmp_path / "out") for word in ("pat04", "realname"))
    stages = ha.Analysis(ha.load_study(tmp_path / "out")).sample().results["exclusions"]
    assert stages.to_numpy().tolist()[1] == ["Set aside: excluded by the researchers", 3, 12]


def test_pages_show_no_long_number_and_no_name(tmp_path):
    rows = [row | identifying(i) for i, row in enumerate(invented.wide())]
    survey = invented.as_csv(invented.plain_table([*rows, rows[0]]))  # one person answers twice
    invented.write(tmp_path, survey, invented.TOML, **{"games/Realname.json": "{"})
    study = ha.load_study(refusals.leave_out_what_is_damaged(tmp_path))
    sample = ha.Analysis(study).sample()
    shown = repr(sample) + "".join(frame.to_csv() for frame in sample.results.values())
    assert "More than 10" in shown
    assert not any(word in shown for word in ("q7", "Realname", rows[0]["PID"]))
    ha.figures.explore(study.participants).save(tmp_path / "explorer.html")
    assert '"q7' not in (tmp_path / "explorer.html").read_text()


@pytest.mark.parametrize(
    ("name", "content", "stops"),
    [
        ("later.txt", "PID\tshare\nPat02\tNo\n", True),
        ("later.numbers", b"PK\0\0", True),
        ("games/notes", "Pat02 rang, and wants out", True),
        ("games.xlsx", b"PK\0\0", True),
        ("README.md", "Number 2 is out.", True),
        ("withdrawn.txt", "2", True),
        ("withdrawn.yaml", "- 2", True),
        ("games/withdrawn.json", '["Pat02"]', True),
        ("LICENSE.txt", "We consent to any use.", False),
        ("analysis/plots.R", "# Pat02 withdrew", False),
        ("photo.JPG", b"\xff\xd8", False),
        (".env", "consent", False),
    ],
)
def test_an_unread_file_stops_the_export_unless_it_is_harmless(tmp_path, name, content, stops):
    study, out = load(tmp_path / "in", **{name: content}), tmp_path / "out"
    assert study.problems.file.str.endswith(name.split("/")[-1]).any() == stops
    assert main(["export", "--data", str(tmp_path / "in"), "--out", str(out), "--public"]) == stops
    assert out.exists() != stops


def test_an_unread_file_counts_above_the_folder_with_the_games(tmp_path):
    files = {f"data/{name}": text for name, text in refusals.study_files().items()}
    study = ha.load_study(refusals.write(tmp_path / "in", files | {"mail.txt": "publish no"}))
    with pytest.raises(ha.HanabiAnalysisError, match=r"mail\.txt"):
        study.export(tmp_path / "out", public=True)


def test_a_csv_export_has_a_codebook_and_loads(tmp_path):
    load(tmp_path / "in").export(tmp_path / "out", public=True)
    codebook = pd.read_csv(tmp_path / "out" / "codebook.csv", keep_default_na=False)
    assert codebook.answer[codebook.question == "exp"].tolist() == invented.EXPERIENCE
    assert ha.load_study(tmp_path / "out", strict=True).problems.empty


def test_the_public_data_keeps_every_answer(study, tmp_path):
    study.export(tmp_path, "extract", public=True)
    pd.testing.assert_frame_equal(ha.load_study(tmp_path).answers, study.answers)


def assert_close(found, expected):
    if isinstance(expected, dict):
        for name in expected:
            assert_close(found[name], expected[name])
    else:
        pd.testing.assert_frame_equal(found, expected, rtol=1e-4, atol=1e-6)


def test_an_anonymous_export_gives_the_same_results(tmp_path):
    study = load(tmp_path / "in")
    main(["export", "--data", str(tmp_path / "in"), "--out", str(tmp_path / "o"), "--anonymous"])
    ours = ha.Analysis(ha.load_study(tmp_path / "o", strict=True))
    theirs = ha.Analysis(study.where(people=set(invented.PEOPLE) - {invented.REFUSER}))
    for part in ("score", "scales"):
        found, expected = getattr(ours, part)().results, getattr(theirs, part)().results
        assert expected
        assert_close(found, expected)


def test_new_names_and_rows_come_in_another_order_each_time(tmp_path):
    study, orders = load(tmp_path / "in"), set()
    for _ in range(5):
        study.export(tmp_path / "out", anonymous=True)
        blocks = pd.read_csv(tmp_path / "out" / "blocks.csv")
        rows = pd.read_csv(tmp_path / "out" / "participants.csv")
        orders.add((tuple(blocks.effort), tuple(rows.effort)))
    assert all(len(set(each)) > 1 for each in zip(*orders, strict=True))


@pytest.mark.parametrize("format", FORMATS)
def test_the_servers_logs_lose_their_ids_times_and_comments(tmp_path, format):
    study = ha.load_study(refusals.write(tmp_path / "in", refusals.study_files()))
    study.export(tmp_path / "out", format, anonymous=True)
    text = everything_in(tmp_path / "out")
    assert [s for s in (*refusals.SEEDS, "secret", "14900", "2017-03") if s in text] == []
    if format != "hanab-live":
        again = ha.load_study(tmp_path / "out", strict=True)
        assert sorted(again.participants.games_played) == [1, 2, 3]


@pytest.mark.parametrize("seed", range(4))
def test_no_planted_identifier_is_in_an_anonymous_export(tmp_path, seed):
    rng, planted = random.Random(seed), []

    def plant(*forms):
        word = "".join(rng.choices("bcdfgklmnprstvz", k=8))
        number = str(rng.randrange(10**8, 10**9))
        planted.extend([word, number])
        forms = forms or ("{w}", "Ann {w}", "{w}@example.org", "{n}", "+49 {n}")
        return rng.choice(forms).format(w=word, n=number)

    people = [plant() for _ in invented.PEOPLE]
    new, folder = dict(zip(invented.PEOPLE, people, strict=True)), plant("{w}")
    files = dict.fromkeys(invented.games())
    for game, name in zip(invented.games().values(), range(10**8 + 7, 10**9), strict=False):
        players = [new.get(player, player) for player in game["players"]]
        if seed % 2:  # a game that two people share
            players = [people[0], plant("{w}")] if game["id"] in (10, 11) else players
        planted.append(str(name))
        files[f"games/{folder}/{plant('{w}')}.json"] = game | {"id": name, "players": players}
    headers = {plant(): rng.choice(["{w}", "{n}", "Dr {w}"]) for _ in range(4)}
    rows = [
        row
        | {"PID": new[row["PID"]], "comments": plant(), f"Rate {people[1]}": 3}
        | {header: plant(form) for header, form in headers.items()}
        for row in invented.wide()
    ]
    odd = {column: plant("Other: {w}", "{w}") for column in ("exp", "B1_effort", "B2_trust_1")}
    for column, answer in odd.items():
        rng.choice(rows)[column] = answer
    toml = f"missing = {json.dumps([*odd.values()][1:])}\npractice = 0\n"
    toml += WITH_OTHER.replace("Two bots", plant()) + '[questions.comments]\nlabel = "More"\n'
    toml += f"[[exclude]]\npeople = {json.dumps(people[5:])}\nreason = 'knew {people[0]}'\n"
    invented.write(tmp_path / "in", invented.as_csv(invented.plain_table(rows)), toml, **files)
    study = ha.load_study(tmp_path / "in")
    for format in FORMATS:
        study.export(tmp_path / format, format, anonymous=True)
        text = everything_in(tmp_path / format)
        assert [secret for secret in planted if secret in text] == [], format
    assert len(ha.load_study(tmp_path / "csv", strict=True).participants) == 4
