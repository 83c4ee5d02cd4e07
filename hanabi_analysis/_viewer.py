"""Interactive views: parts of a page that a slider or a menu shows and hides.

Every frame is in the HTML from the start, and the code sits in event attributes. So a view needs no
kernel, library or network, and works the same in JupyterLab and in an exported page. In a notebook
that is not trusted, the style and the code are stripped, which leaves one frame and a hint.
"""

from collections.abc import Collection, Mapping, Sequence
from html import escape
from pathlib import Path

from hanabi_analysis._files import StrPath, os_errors, write_files
from hanabi_analysis.errors import FileError

_UPDATE = (
    "const now = {};"
    "for (const control of this.querySelectorAll('[name]')) now[control.name] = control.value;"
    "for (const part of this.querySelectorAll('[data-when]')) part.style.display ="
    " part.dataset.when.split(' ').map(test => test.split('='))"
    ".every(([name, values]) => values.split(',').includes(now[name])) ? '' : 'none';"
)
_STEP = (
    "const slider = this.querySelector('[type=range]');"
    "if (slider && by) {"
    " slider.value = +slider.value + by; slider.dispatchEvent(new Event('input', {bubbles: true}));"
    " event.preventDefault(); }"
)
_CLICK = "const by = +event.target.dataset.by;" + _STEP
# JupyterLab would take the arrow keys for moving between cells.
_KEY = (
    "if (/^(Arrow|Home|End|Enter| )/.test(event.key) && !event.shiftKey) event.stopPropagation();"
    "const by = event.target.tagName != 'SELECT' &&"
    " {ArrowLeft: -1, ArrowRight: 1, Home: -1e6, End: 1e6}[event.key];" + _STEP
)
# Colours derive from the text's, so that a view suits a light or a dark theme.
_CSS = """
.hv{max-width:46em;padding:.6em .8em;border:1px solid #8886;border-radius:6px;line-height:1.4}
.hv-controls{display:flex;flex-wrap:wrap;align-items:center;gap:.4em .8em;margin:.4em 0 .7em}
.hv-controls input{flex:1;min-width:8em}
.hv-controls :is(button,select){font:inherit;color:inherit;background:#8882;
 border:1px solid #8888;border-radius:4px;padding:.1em .6em}
.hv .hv-inert{display:none}
.hv-controls option{color:#000;background:#fff}
"""
_SIGNATURE = '<meta name="generator" content="hanabi-analysis view">'
_PAGE = """<!doctype html>
<html lang="en">{signature}
<meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>{title}</title>
<meta name="color-scheme" content="light dark"><body style="font:16px system-ui,sans-serif">
{view}
</body></html>
"""


def when(start: Mapping[str, int] | None = None, /, **values: int | Collection[int]) -> str:
    """Attributes that show an element only while each named control has that value, or one of them.

    Every control starts at 0, unless ``start`` says otherwise.
    """
    allowed = {name: [v] if isinstance(v, int) else list(v) for name, v in values.items()}
    tests = " ".join(f"{name}={','.join(map(str, v))}" for name, v in allowed.items())
    shown = all((start or {}).get(name, 0) in v for name, v in allowed.items())
    return f'data-when="{tests}"' + ("" if shown else ' style="display:none"')


def slider(name: str, label: str, count: int, start: int = 0) -> str:
    """A control for 0 to ``count - 1``, which the arrow keys, Home and End move too. One a view."""
    return (
        '<button type="button" data-by="-1">Back</button>'
        '<button type="button" data-by="1">Next</button>'
        f'<input type="range" name="{name}" aria-label="{escape(label)}" min="0" max="{count - 1}" '
        f'value="{start}" autocomplete="off">'
    )


def menu(name: str, label: str, options: Sequence[str]) -> str:
    """A control whose value is the position of the chosen option."""
    items = "".join(
        f'<option value="{i}">{escape(text)}</option>' for i, text in enumerate(options)
    )
    return (
        f'<label>{escape(label)} <select name="{name}" autocomplete="off">{items}</select></label>'
    )


class Viewer:
    """An interactive view. A notebook shows it; `save` writes it as a page."""

    def __init__(self, title: str, controls: Sequence[str], body: str, css: str = "") -> None:
        self._title, self._controls, self._body, self._css = title, controls, body, css

    def save(self, path: StrPath) -> None:
        """Write one HTML file that needs nothing else. It replaces no file but a saved view."""
        page = _PAGE.format(
            signature=_SIGNATURE, title=escape(self._title), view=self._repr_html_()
        )
        file = Path(path).expanduser()
        with os_errors(file, "write"):
            if file.exists() and _SIGNATURE.encode() not in file.read_bytes():
                raise FileError(file, None, "exists, and hanabi-analysis did not write it")
        write_files({file: page.encode()})

    def __repr__(self) -> str:
        return f"<{self._title}: an interactive view>"

    def _repr_html_(self) -> str:
        handlers = {"oninput": _UPDATE, "onclick": _CLICK, "onkeydown": _KEY}
        code = " ".join(f'{name}="{escape(text)}"' for name, text in handlers.items())
        return (
            f"<style>{_CSS}{self._css}</style>\n"
            f'<div class="hv tex2jax_ignore mathjax_ignore" tabindex="0" role="group" '
            f'aria-label="{escape(self._title)}" data-lm-suppress-shortcuts="true" {code}>\n'
            f"<b>{escape(self._title)}</b>\n"
            '<p class="hv-inert"><i>Run this cell, or trust the notebook, to use the view.</i></p>'
            f'<div class="hv-controls">{"".join(self._controls)}</div>\n'
            f'<div aria-live="polite">\n{self._body}\n</div></div>'
        )
