"""Ways in which people save files, and the check that they load as the same study."""

import pandas as pd
from hypothesis import strategies as st

from hanabi_analysis.api import contents_of
from hanabi_analysis.study.tables import table_names


def assert_same(study, clean, but=()):
    for name in set(table_names(contents_of(clean))) - set(but):
        pd.testing.assert_frame_equal(getattr(study, name), getattr(clean, name))


SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "upper": lambda text: text.upper().encode(),
    "lower": lambda text: text.lower().encode(),
    "tabs": lambda text: text.replace(" ", "\t").encode(),
    "stray spaces": lambda text: f" {text}".replace("\n", " \n  ").encode(),
    "blank lines": lambda text: f"\n{text}".replace("\n", "\n\n").encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "score colon": lambda text: text.replace("Score", "Score:").encode(),
}
JUNK = st.sampled_from(
    ["", "None", "-1", "9", "1e9", "\n", ",", '"', "²", "\0", "9" * 5000, "Score", "["]
)
