"""Where a message names a command that the dashboard can do, link to the action in its place."""

import re
from collections.abc import Callable, Collection

from markupsafe import Markup

# Each command's action, and its name as an instruction and as a noun.
_ACTIONS = {
    "connect": ("connect", "connect the project", "connecting the project"),
    "review": ("review", "start the review", "starting the review"),
    "doctor": ("check", "check the connection", "checking the connection"),
}
# As the templates' `message` filter writes it.
_COMMAND = re.compile(rf'([Rr]un )?<code class="command">crowdjury ({"|".join(_ACTIONS)})(?: ([0-9]{{1,15}}))?</code>')


def link_commands(body: Markup, project: int, done: Collection[str], address: Callable[[int, str], str]) -> Markup:
    """Turn "Run `crowdjury connect 7`" into the link "Connect the project".

    `project` is the page's own, or 0. `done` are the actions that it has had, and `address` gives an action's form.
    """

    def linked(found: re.Match[str]) -> str:
        run, (action, instruction, noun) = found[1], _ACTIONS[found[2]]
        if not (number := int(found[3] or project)):
            return found[0]
        words = (instruction if run else noun) + (" again" if action in done else "")
        opens_sentence = run == "Run " or (not run and body[: found.start()].rstrip().endswith((".", ">")))
        return Markup('<a href="{}">{}</a>').format(
            address(number, action), words.capitalize() if opens_sentence else words
        )

    return Markup(_COMMAND.sub(linked, str(body)))
