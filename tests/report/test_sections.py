"""Sections that a study cannot support, in a kernel that is told nothing but each cell's code."""

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

import hanabi_analysis as ha
from hanabi_analysis.report import notebooks, sections

LOAD = """import hanabi_analysis as ha
study = ha.simulate(["outer", "outer"], 2)
ha.skip_unsupported(study, "mine.ipynb")"""
TOO_FEW = "raise ha.errors.CannotFitError('Too <few>. Add some.')"


def text(source, *tags):
    return new_markdown_cell(source, metadata={"tags": list(tags)})


def code(source, *tags):
    return new_code_cell(source, metadata={"tags": list(tags)})


CELLS = [
    *(text("# Title", "needs:moves"), code(LOAD)),
    *(text("## Tagged", "needs:surveys"), text("Lost."), code("1 / 0"), code("2 / 0")),
    *(text("### Within"), code("3 / 0")),
    *(text("## Failing"), code("'kept'"), code(TOO_FEW), text("```\n# No heading\n```")),
    code("4 / 0"),
    *(text("## Outer"), text("### Inner"), code("5 / 0", "needs:times"), code("6 / 0")),
    *(text("### Next", "needs:scores"), code("'kept'"), text("Then.", "2017")),
]


def write(cells, folder):
    nbformat.write(nbformat.v4.new_notebook(cells=cells), folder / "mine.ipynb")
    return folder / "mine.ipynb"


def outputs(cell):
    return [output.data["text/plain"] for output in cell.get("outputs", ())]


@pytest.mark.slow
def test_each_gives_one_sentence_and_the_rest_runs(tmp_path):
    notebook = notebooks.run(write(CELLS, tmp_path), tmp_path, {}, lenient=True)
    survey = "Not shown: nobody in this study answered the survey."
    few, times = "Not shown: too <few>.", "Not shown: this study's games have no times."
    said = [line for cell in notebook.cells for line in outputs(cell)]
    again = "Not run, for the reason above."
    assert said[0].startswith("This is not the public data of 2017.")
    assert said[1:] == [survey, again, again, "'kept'", few, again, times, again, "'kept'"]
    notebook.cells[1].outputs.clear()  # as a report does
    shown = notebooks.shown(notebook, is_2017=False)
    assert [(outputs(cell) or [cell.source])[0] for cell in shown] == [
        *("# Title", LOAD, "## Tagged", survey, "## Failing", "'kept'", few),
        *("## Outer", "### Inner", times, "### Next", "'kept'"),
    ]
    assert "too &lt;few&gt;" in shown[6].outputs[0].data["text/html"]


@pytest.mark.slow
def test_a_cell_that_a_user_wrote_runs_in_a_section_that_is_passed_over(tmp_path):
    notebook = notebooks.read(notebooks.named(["2"])[0])
    load = next(cell for cell in notebook.cells if cell.cell_type == "code")
    load.source = LOAD.replace("mine", "02_survey_vs_score")
    notebook.cells += [code("len(study.games)"), code(TOO_FEW)]
    nbformat.write(notebook, path := tmp_path / "02_survey_vs_score.ipynb")
    with pytest.raises(notebooks.NotebookError, match="CannotFitError: Too <few>"):
        notebooks.run(path, tmp_path, {}, lenient=True)
    notebook.cells.pop()
    nbformat.write(notebook, path)
    *shipped, mine = notebooks.run(path, tmp_path, {}, lenient=True).cells
    assert outputs(mine) == ["2"]
    passed_over = [cell for cell in shipped if cell.cell_type == "code"][1:]
    assert {outputs(cell)[0][:7] for cell in passed_over} == {"Not sho", "Not run"}


@pytest.mark.slow
def test_the_cells_below_one_that_failed_run_once_it_is_mended(tmp_path):
    write([code(LOAD), text("## One"), code(TOO_FEW), code("'below'")], tmp_path)
    typed = [LOAD, TOO_FEW, "'below'", "'mended'", "'below'"]
    nbformat.write(nbformat.v4.new_notebook(cells=list(map(code, typed))), tmp_path / "typed.ipynb")
    cells = notebooks.run(tmp_path / "typed.ipynb", tmp_path, {}, lenient=True).cells
    assert [outputs(cell)[0][:8] for cell in cells[1:]] == [
        "Not show",
        "Not run,",
        "'mended'",
        "'below'",
    ]


@pytest.mark.slow
def test_a_misspelt_need_fails(tmp_path):
    path = write([code(LOAD), text("## One", "needs:survey")], tmp_path)
    with pytest.raises(notebooks.NotebookError, match=r"code cell 1: .* not 'survey'"):
        notebooks.run(path, tmp_path, {}, lenient=True)


@pytest.mark.parametrize(("start", "stop"), [(0, 20), (2, 8), (4, 8), (6, 8), (10, 13), (14, 17)])
def test_a_section_ends_at_the_next_heading_of_its_level(start, stop):
    assert sections.section_from(CELLS, start) == range(start, stop)


@pytest.mark.parametrize("name", ["3", "03", "paper", "03_paper", "notebooks/03_paper.ipynb"])
def test_a_notebook_is_chosen_by_number_or_name(name):
    assert [path.stem for path in notebooks.named([name, "1", name])] == ["01_data", "03_paper"]


def test_an_unknown_notebook_is_refused_with_the_choices():
    with pytest.raises(ha.HanabiAnalysisError, match="no notebook 'papr'; choose from 01_data"):
        notebooks.named(["papr"])
