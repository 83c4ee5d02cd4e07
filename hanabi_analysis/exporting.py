"""Writing a study to a folder, and knowing which folders may take an export or a report."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from hanabi_analysis.eger2017.questions import QUESTIONS
from hanabi_analysis.errors import (
    FileError,
    HanabiAnalysisError,
    HanabiAnalysisWarning,
    InsufficientDataError,
    warn,
)
from hanabi_analysis.files import locked
from hanabi_analysis.formats import exported, extract, hanab_live, server
from hanabi_analysis.formats.source import DESCRIPTION
from hanabi_analysis.loading import read_study
from hanabi_analysis.output import (
    MANIFEST,
    LeftOut,
    Manifest,
    earlier_output,
    read_manifest,
    write_folder,
)
from hanabi_analysis.study import anonymous, consent, exclusions
from hanabi_analysis.study.codebook import Codebook
from hanabi_analysis.study.contents import Contents
from hanabi_analysis.study.gate import ANONYMOUS, AUDIENCES, PRIVATE, PUBLIC, Release
from hanabi_analysis.study.redaction import with_general_reasons
from hanabi_analysis.study.schema import FORMAT_VERSION
from hanabi_analysis.text import normalized

WRITERS: dict[str, Callable[[Contents], dict[str, bytes]]] = {
    "csv": partial(exported.write, format="csv"),
    "parquet": partial(exported.write, format="parquet"),
    "extract": extract.write,
    "logs": server.write,
    "hanab-live": hanab_live.write_study,
}
_CANNOT_HOLD = {  # of a study with a study.toml
    "extract": "the moves, the codebook or the scales",
    "logs": "the codebook or the scales, and names each person by their first game",
    "hanab-live": "the surveys, consent, the codebook, or which players are AIs",
}
_LOGS = ("log/*.log", "game*.log", "survey*.log")
_OTHER_STUDY_FILES = (DESCRIPTION, "*.json", "*.jsonl", "*.ndjson", "*.safetensors")


def write_study(release: Release, folder: Path, format: str) -> None:
    """Write what the gate has released, with a manifest that says what it is and for whom."""
    study = release.contents
    check_folder(folder, format, study, release.audience)
    if not study.games:
        raise InsufficientDataError("there is no game to export, so nothing was written")
    left_out = study.left_out
    if format in _CANNOT_HOLD:  # nor can they list the exclusions
        rows = with_general_reasons(study).exclusions
        idle = LeftOut(exclusions.IDLE, len(study.without_games), 0)
        left_out = exclusions.merged([*left_out, *exclusions.counts(rows), idle])
    manifest = Manifest(
        format, (), FORMAT_VERSION, study.simulated, audience=release.audience, left_out=left_out
    )
    written = _apart_from_2017(study) if format in ("extract", "logs") else study
    write_folder(folder, WRITERS[format](written), manifest)
    if study.described and format in _CANNOT_HOLD:
        warn(f"{format} cannot hold {_CANNOT_HOLD[format]}; csv and parquet hold everything")


def _apart_from_2017(study: Contents) -> Contents:
    """A question such as ``age``, if it is not 2017's, gets a name that is not read as that one."""
    theirs = {name: q for q in QUESTIONS.values() for name in (q.name, q.log_name)}
    questions, names = study.codebook.questions, {}
    for name, question in questions.items():
        other = theirs.get(normalized(name))
        is_own = other and list(other.labels) != list(question.labels)
        if is_own and name != study.codebook.consent:
            names[name] = f"survey_{name}"
            while names[name] in questions:
                names[name] = f"survey_{names[name]}"
    surveys = {
        survey: {names.get(name, name): answer for name, answer in given.items()}
        for survey, given in study.surveys.items()
    }
    kept = {name: question for name, question in questions.items() if name not in names}
    codebook = replace(study.codebook, questions=kept, scales={})
    return replace(study, surveys=surveys, codebook=codebook) if names else study


def check_folder(folder: Path, format: str, study: Contents, audience: str) -> None:
    """Refuse a folder where output would harm a study, a release or a file of the user's."""
    if folder.resolve() in study.folders:
        raise FileError(folder, None, "the study was loaded from here; choose another folder")
    if folder.is_dir():
        with locked(folder):  # another export may be swapping its files
            earlier = earlier_output(folder, format)
            _check_for_study_files(folder, earlier)
            _check_audience(folder, earlier, audience)
    _check_nesting(folder, audience)


def _check_for_study_files(folder: Path, earlier: Manifest) -> None:
    """A folder with a manifest loads as our output, and any logs in it as a part of that."""
    is_ours = (folder / MANIFEST).exists()
    ours = {folder / name for name in earlier.files}
    for pattern in _LOGS if is_ours else (*_LOGS, *_OTHER_STUDY_FILES):
        for path in sorted(folder.glob(pattern)):
            if path not in ours and not path.name.startswith("."):
                cause = "exists, and would be mixed up with this output; choose another folder"
                raise FileError(path, None, cause)


def _check_audience(folder: Path, earlier: Manifest, audience: str) -> None:
    """A release is never replaced by an export that shows more."""
    if not earlier.files or earlier.format == "report":
        return
    before = earlier.audience or _audience_of_old(folder, earlier)
    if AUDIENCES.index(audience) < AUDIENCES.index(before):
        cause = f"holds our {before} export, which this {audience} one may not replace"
        raise FileError(folder, None, f"{cause}; choose another folder")


def _audience_of_old(folder: Path, earlier: Manifest) -> str:
    """For an old manifest: its export may be a release, unless it holds someone without consent."""
    try:
        with warnings.catch_warnings(action="ignore", category=HanabiAnalysisWarning):
            study = read_study(folder, Codebook(), strict=False)
    except HanabiAnalysisError:
        return PUBLIC
    if all(game.id.startswith(anonymous.PREFIX) for game in study.games):
        return ANONYMOUS
    has_consent = earlier.format != "hanab-live"
    return PRIVATE if has_consent and consent.withheld(study).games else PUBLIC


def _check_nesting(folder: Path, audience: str) -> None:
    """No private export lies within a folder that is for sharing."""
    if audience == PRIVATE:
        others = list(folder.resolve().parents)
    else:
        patterns = ["[!.]*/" * depth + MANIFEST for depth in (1, 2, 3)]
        others = [path.parent for pattern in patterns for path in folder.glob(pattern)]
    for other in others:
        manifest = read_manifest(other)
        if manifest is None or manifest.audience is None:
            continue
        if (manifest.audience == PRIVATE) != (audience == PRIVATE):
            cause = f"{other} holds our {manifest.audience} output, and this one is {audience}"
            raise FileError(folder, None, f"{cause}; keep each outside the other's folder")
