"""The user's secret, from which `assign` draws plans that nobody else can rebuild."""

import re
import secrets
from pathlib import Path

import platformdirs

from hanabi_analysis.errors import FileError
from hanabi_analysis.files import file_text, locked, os_errors
from hanabi_analysis.output import write_file


def secret_file() -> Path:
    """Among the account's settings: a cache may be cleared, and a study's folder be shared."""
    return platformdirs.user_config_path("hanabi-analysis", appauthor=False) / "plan-secret"


def user_secret() -> str:
    """The secret, which is drawn on first use and never replaced."""
    file = secret_file()
    with os_errors(file, "keep the secret of your plans (pass a seed of your own instead)"):
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with locked(file.parent):
        if not file.exists():
            write_file(file, f"{secrets.token_hex(32)}\n".encode())
            file.chmod(0o600)
    secret = file_text(file).strip()
    if not re.fullmatch(r"[0-9a-f]{64}", secret):
        advice = "restore it from a backup, or delete it to get new plans"
        raise FileError(file, None, f"is not the secret that hanabi-analysis drew; {advice}")
    return secret
