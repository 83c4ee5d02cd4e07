"""Adding lines to a ``study.toml``, while keeping every line and comment that it has."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from hanabi_analysis.study.unsettled import Setting
from hanabi_analysis.surveys.config import StudyConfig

_WIDTH = 100


class Proposal(NamedTuple):
    """Lines for ``study.toml``. One that the files do not show beyond doubt is a decision."""

    note: str
    setting: Setting
    is_decision: bool = True

    def as_lines(self) -> list[str]:
        """The note after ``##``, and then the setting. That of a decision stands after ``#``."""
        note = textwrap.wrap(self.note, _WIDTH, initial_indent="## ", subsequent_indent="## ")
        mark = "# " if self.is_decision else ""
        return note + [f"{mark}{line}" for line in self.setting.lines.split("\n")]


def with_proposals(config: StudyConfig, proposals: Iterable[Proposal]) -> str:
    """The text, with each proposal at the end of its section, unless it is there already."""
    lines = config.text.removesuffix("\n").split("\n")
    below = defaultdict[int, list[str]](list)
    for proposal in proposals:
        added, after = proposal.as_lines(), proposal.setting.after_line
        if "\n".join(added) in config.text:
            continue
        if after is None and not proposal.setting.lines.startswith("["):
            # Its section is written inline, so the note can only say where the lines belong.
            added.insert(0, f"## Write this {proposal.setting.place}.")
        if after is None:
            below[len(lines) + 1] += ["", *added]
        else:
            below[_end_of_section(lines, after, config)] += ["", *added] if not after else added
    edited = list(below[0])
    for number, line in enumerate(lines, 1):
        edited += [line, *below[number]]
    return "\n".join([*edited, *below[len(lines) + 1]]).lstrip("\n") + "\n"


def with_line_replaced(config: StudyConfig, key: str, setting: Setting) -> str:
    """The text, with ``setting`` in place of a key's plain value, if that has a line of its own."""
    lines = config.text.split("\n")
    start = setting.after_line or len(lines)
    for place in range(start, _end_of_section(lines, start, config)):
        if match := re.match(rf"""(\s*){key}\s*=\s*("[^"]*"|'[^']*')""", lines[place]):
            lines[place] = match[1] + setting.lines + lines[place][match.end() :]
    return "\n".join(lines)


def _end_of_section(lines: list[str], header: int, config: StudyConfig) -> int:
    """The last line that holds a setting, in the section that this line opens. The top is 0."""
    following = min((n for n in config.headers if n > header), default=len(lines) + 1)
    numbers = range(header + 1, min(following, len(lines) + 1))
    settings = [
        n for n in numbers if lines[n - 1].strip() and not lines[n - 1].lstrip().startswith("#")
    ]
    return max(settings, default=header)
