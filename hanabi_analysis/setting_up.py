"""Help with writing a ``study.toml``: ``init``, and the decisions that ``check`` lists."""

import itertools
import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from hanabi_analysis.errors import FileError, warn
from hanabi_analysis.formats.source import CSV, DESCRIPTION, OTHER, PACKED, File
from hanabi_analysis.loading import Opened, open_study
from hanabi_analysis.output import write_file
from hanabi_analysis.study.codebook import Codebook
from hanabi_analysis.study.unsettled import Setting, Unsettled, as_toml
from hanabi_analysis.surveys.config import StudyConfig, read_config
from hanabi_analysis.surveys.draft import proposals as draft
from hanabi_analysis.surveys.draft.editing import Proposal, with_line_replaced, with_proposals
from hanabi_analysis.surveys.sheets import read_sheet

_OPENING = """\
## Each line after a single # is a guess. Read the question above it, correct the line, and remove
## the #. Then run `hanabi-analysis check`. A column that is not declared here is kept as text,
## and is neither analysed nor published.
title = {}
"""
_MARK_KEYS = ("block", "game", "ai")


def init(folder: Path, codebook: Codebook, update: bool) -> list[Path]:
    """Write or ``update`` the folder's ``study.toml``. Returns it, and any copy of the old one."""
    if not folder.is_dir():
        raise FileError(folder, None, "is no folder; name the one with the games and surveys")
    with open_study(folder, codebook, strict=False) as opened:
        config = opened.config or read_config(DESCRIPTION, _opening(opened.home))
        target = opened.home / posixpath.basename(config.file)
        if opened.config and not update:
            raise FileError(target, None, "exists already. `init --update` adds what it lacks")
        text = _drafted(opened, config)
    if opened.config is None:
        write_file(target, text.encode())
        return [target]
    if text.strip() == opened.config.text.strip():
        return [target]
    old = target.read_bytes()
    copies = (target.with_name(f".{DESCRIPTION}.{number}") for number in itertools.count(1))
    copy = next(path for path in copies if not path.exists())
    write_file(copy, old)
    write_file(target.resolve(), text.encode(), replacing=old)
    return [target, copy]


def _opening(folder: Path) -> str:
    return _OPENING.format(as_toml(folder.resolve().name))


def _drafted(opened: Opened, config: StudyConfig) -> str:
    """The text of ``config``, with all that can be added to it."""
    findings, files = opened.reader.findings(), list(opened.surveys)
    for setting in list(draft.restated_choices(config)):
        config = read_config(config.file, with_line_replaced(config, "chooses", setting))
    for file, section in _new_surveys(opened):
        files.append(file)
        config = read_config(config.file, with_proposals(config, [section]))
    text = with_proposals(config, draft.proposals(findings, config, files))
    read_config(config.file, text)  # so that no file is written that does not open
    return text


def _new_surveys(opened: Opened) -> Iterator[tuple[File, Proposal]]:
    study = opened.reader.findings().study
    for file in opened.unread:
        if file.kind not in (CSV, PACKED, OTHER):
            continue
        path = posixpath.normpath(opened.ignored.path(file))
        try:
            sheet = read_sheet(path, file.read(), players=draft.players_in(study))
        except FileError as error:
            warn(f"No survey is drafted from {error}")
            continue
        if section := draft.new_survey(sheet, study):
            yield file, section
        else:
            warn(f"No survey is drafted from {path}: none of its columns holds players' names.")


def decisions(opened: Opened, errors: Sequence[Unsettled]) -> tuple[list[str], list[str]]:
    """Those that results wait for, and then those without which some columns stay text."""
    proposed: list[Proposal] = []
    if opened.config and not opened.config.only_leaves_out():
        proposed = draft.proposals(opened.reader.findings(), opened.config, opened.surveys)
    needed = []
    for error in errors:
        better = [each for each in proposed if _settles_the_same(each.setting, error.setting)]
        proposed = [each for each in proposed if each not in better]
        if better and error.setting and "?" in error.setting.lines:
            needed += [f"{each.note} {each.setting}".lstrip() for each in better]
        else:
            needed.append(str(error))
    optional = [
        f"{each.note or 'These questions are not declared yet.'} {each.setting}"
        for each in proposed
    ]
    return needed, optional


def _settles_the_same(first: Setting, second: Setting | None) -> bool:
    if second is None:
        return False
    keys = [re.split(r" = |\n", each.lines)[0] for each in (first, second)]
    return set(keys) <= set(_MARK_KEYS) or (keys[0] == keys[1] and first.place == second.place)
