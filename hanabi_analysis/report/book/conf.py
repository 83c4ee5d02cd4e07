"""Sphinx's settings. The report copies this folder, and adds its pages and ``context.json``."""

import gc
import html
import json
import re
import sys
from pathlib import Path
from typing import Any

sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]  # see `cli._report`
gc.disable()  # this process is short, and would spend a fifth of its time looking for garbage

_CONTEXT = json.loads((Path(__file__).parent / "context.json").read_bytes())
_SIMULATED = (
    "<b>Simulated data.</b> No person played this study's Hanabi games or gave its answers, "
    "so they say nothing about real players."
)

project = html_title = "Hanabi analysis"
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
exclude_patterns = ["reference"] if _CONTEXT["own"] else []
smartquotes = False
highlight_language = "text"

myst_heading_anchors = 4
myst_enable_extensions = ["attrs_block", "html_image"]
nb_execution_mode = "off"
nb_code_prompt_show, nb_code_prompt_hide = "Show the code", "Hide the code"
nb_render_text_lexer = "none"

default_role = "py:obj"
add_module_names = False
napoleon_use_ivar = True
napoleon_attr_annotations = False
autodoc_default_options = {"members": True}
autodoc_member_order = "bysource"
autodoc_typehints = "none"
toc_object_entries_show_parents = "hide"

html_theme = "sphinx_book_theme"
html_theme_options = {
    "navbar_persistent": [],
    "home_page_in_toc": True,
    "use_download_button": False,
    "use_fullscreen_button": False,
    "footer_content_items": ["extra-footer.html"],
    "extra_footer": html.escape(_CONTEXT["credit"]),
}
html_context = {"default_mode": "auto"}
html_static_path = ["_static"]
html_css_files = ["report.css"]
html_js_files = ["findings.js", "report.js"]
html_copy_source = html_use_index = html_domain_indices = False
html_show_search_summary = False  # it fetches each page, which a browser refuses from a file


def _mark_simulated(app: Any, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    if _CONTEXT["simulated"] and "/" not in page and page != "README":
        context["theme_announcement"] = _SIMULATED


def _plain_docstring(app: Any, what: str, name: str, thing: Any, _: Any, lines: list[str]) -> None:
    """Ours say in prose what is returned, and end with an example that has no heading."""
    text = "\n".join(lines).replace("Returns\n-------\n", "\n**Returns:** ")
    text = re.sub(r"Alias for field number \d+", "", text)  # of a named tuple
    text = re.sub(r"\bdocs/([\w-]+)\.md\b", r":doc:`/docs/\1`", text)
    lines[:] = re.sub(r"\n\n(?=>>> )", "\n\n\n\n", text, count=1).split("\n")


def setup(app: Any) -> None:
    app.connect("html-page-context", _mark_simulated, priority=900)
    app.connect("autodoc-process-docstring", _plain_docstring, priority=100)
