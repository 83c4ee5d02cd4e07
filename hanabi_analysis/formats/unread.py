"""Accounting for a study's files. Each is read, ours, passed over, or listed under ``ignore``.

Any other could record a refusal or a withdrawal, so it stops a public export.
"""

import glob
import json
import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from hanabi_analysis.errors import counted
from hanabi_analysis.formats.source import DESCRIPTION, File

_LINE = re.compile(r"(.+):([0-9]{1,9})")
_MOST_NAMED = 3  # of the files in one folder; for more, the line to write names the folder


class Ignored:
    """The files and lines that ``ignore`` lists. Its paths start from ``home``, as a file's do."""

    def __init__(self, entries: Sequence[str] = (), home: str = "") -> None:
        self._entries, self._home = list(entries), home
        self._used: set[str] = set()

    def has(self, file: File) -> bool:
        """Whether the whole of ``file`` is ignored."""
        found = {entry for entry in self._entries if self._matches(entry, file)}
        self._used |= found
        return bool(found)

    def lines(self, file: File) -> frozenset[int]:
        """The numbers of the lines of ``file`` that are ignored."""
        numbers = set()
        for entry in self._entries:
            if (match := _LINE.fullmatch(entry)) and self._matches(match[1], file):
                self._used.add(entry)
                numbers.add(int(match[2]))
        return frozenset(numbers)

    def unused(self) -> list[str]:
        """The entries that have matched no file."""
        return [entry for entry in self._entries if entry not in self._used]

    def advice(self, unread: Sequence[File], read: Sequence[File], described: bool) -> str:
        """Why the ``unread`` files stop a public export, and the line that settles it."""
        paths = sorted(map(self.path, unread))
        entries = _entries_for(paths, [self.path(file) for file in read])
        line = json.dumps(list(dict.fromkeys(self._entries + entries)), ensure_ascii=False)
        where = f"at the top of {DESCRIPTION}"
        if self._entries:
            where = f"in {DESCRIPTION}, in place of the one that is there"
        elif not described:
            where = f"in a new file {DESCRIPTION} in the study's folder"
        some = ", ".join(paths[:_MOST_NAMED]) + (", ..." if len(paths) > _MOST_NAMED else "")
        return (
            f"the study has {counted(len(paths), 'file')} that nothing reads ({some}), where a "
            "refusal or a withdrawal could be recorded. List anyone who withdrew under [consent], "
            f'as withdrawn = ["P07"]. Then write this line {where}:\n  ignore = {line}'
        )

    def path(self, file: File) -> str:
        """The entry that would list ``file``."""
        return posixpath.relpath(file.origin, self._home or ".")

    def _matches(self, entry: str, file: File) -> bool:
        path = self.path(file).lower()
        entry = posixpath.normpath(entry.replace("\\", "/")).lower()
        is_named = entry == file.name.lower() and path.endswith(f"log/{entry}")  # as messages do
        return is_named or f"{path}/".startswith(f"{entry}/") or fnmatchcase(path, entry)


def _entries_for(paths: Sequence[str], read: Sequence[str]) -> list[str]:
    """Entries that list ``paths``. A folder with many of them, and nothing ``read``, is one."""
    in_use = {".", *(str(folder) for path in read for folder in PurePosixPath(path).parents)}

    def outermost(path: str) -> str:
        folders = map(str, reversed(PurePosixPath(path).parents))
        return next((folder for folder in folders if folder not in in_use), "")

    counts = Counter(map(outermost, paths))
    entries = []
    for path in paths:
        folder = outermost(path)
        is_whole = folder and counts[folder] > _MOST_NAMED
        entries.append(f"{glob.escape(folder)}/*" if is_whole else path)
    return entries
