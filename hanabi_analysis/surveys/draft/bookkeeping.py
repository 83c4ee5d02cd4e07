"""Columns that seem to be no questions: what a survey tool adds, and what identifies people."""

import re

from hanabi_analysis.surveys import tools
from hanabi_analysis.surveys.sheets import Sheet
from hanabi_analysis.surveys.tools import letters, mostly

# These two match a header in lower case, with only its letters.
_PERSONAL = re.compile(
    r"(your|respondent|participant|recipient)?"
    r"((first|last|full|user|sur)?name|email(address|adresse)?|(ip)?address|ip|ipaddr|phone(number)?)"
    r"|location(accuracy)?|(location)?(latitude|longitude)|lat|lon|geoip.*|external(data)?reference"
    r"|prolific(p?id)|(mturk)?workerid|assignmentid|token|(nutzer|benutzer)name|nom|nombre"
    r"|.*(postcode|postalcode|zipcode|birth|phone).*|participantnumber"
)
_ADDED = re.compile(
    r"(start|end|recorded|submit|completion|lastmodified)(date|time)|timestamp|datestamp|id"
    r"|(response|respondent|collector|record|study|session|submission)id|responseset|refurl"
    r"|distributionchannel|userlanguage|startlanguage|lastpage|totalpoints|quizfeedback|seed"
    r"|redcap.*|qrelevantid.*"
)
# Its own columns, and those that time a page, note the browser or give the order of display.
_QUALTRICS = re.compile(
    r"status|progress|finished|duration( \(in seconds\))?|.*_(?-i:DO)([_-].*)?|.*_(browser|os"
    r"|version|operating system|resolution|(first|last).click|page.submit|click.count)",
    re.I,
)
_SOSCI = re.compile(
    r"CASE|SERIAL|REF|QUESTNNR|MODE|TIME\d+|TIME_(SUM|RSI)|MAILSENT|STATUS|FINISHED|Q_VIEWER"
    r"|(LAST|MAX)PAGE|MISSING|MISSREL|DEG_TIME"
)
_RATING = re.compile(r"\d\d?")


def bookkeeping(sheet: Sheet) -> set[int]:
    """The indexes of such columns. They stay text, and nothing is drafted for them."""
    names = {column.name for column in sheet.columns}
    table = [response.cells for response in sheet.responses]
    found = set(tools.redcap_forms(sheet.columns, table))
    is_qualtrics, is_sosci = tools.is_qualtrics(sheet.columns), {"CASE", "LASTPAGE"} <= names
    for at, column in enumerate(sheet.columns):
        name, values = column.name, sheet.values(at)
        is_item = bool(re.search(r"\d", name)) and mostly(_RATING, values)  # such as IP1
        signs = (
            not is_item and _PERSONAL.fullmatch(letters(name)),
            not is_item and _ADDED.fullmatch(letters(name)),
            mostly(tools.TIME, values),
            is_qualtrics and _QUALTRICS.fullmatch(column.import_id or name),
            is_sosci and _SOSCI.fullmatch(name),
            name.partition(" - ")[2] in names - {""},  # the points of a quiz in Microsoft Forms
            re.fullmatch(r"column \d+", name),
        )
        if any(signs):
            found.add(at)
    return found
