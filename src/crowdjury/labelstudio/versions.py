"""Which Label Studios crowdjury works with."""

import re
from typing import NamedTuple

from crowdjury.errors import UserError
from crowdjury.labelstudio.client import LabelStudio
from crowdjury.labelstudio.http import LabelStudioError

# The live loop's tests have passed on both. docs/contributing.md says how to run them on another.
OLDEST, NEWEST = (1, 13), (1, 23)
_RANGE = "Community {}.{} to {}.{}".format(*OLDEST, *NEWEST)


class Support(NamedTuple):
    text: str
    tested: bool


def check_version(client: LabelStudio) -> Support:
    """Refuse one that is too old. Any other that we have not tested may well work, and is only remarked on."""
    try:
        response = client.send("GET", "/api/version/")
        about = client.decode(response)
    except LabelStudioError:  # a proxy may hide it, and other faults show at the next request
        about = None
    found = re.match(r"(\d+)\.(\d+)[\w.+-]*", str(about.get("release"))) if isinstance(about, dict) else None
    if not found:
        return Support(f"Label Studio does not tell its version. crowdjury supports {_RANGE}.", False)
    version, remarks = (int(found[1]), int(found[2])), []
    community = about.get("edition", "Community") == "Community" and "label-studio-enterprise-backend" not in about
    name = f"Label Studio {'Community' if community else 'Enterprise'} {found[0]}"
    if version < OLDEST:
        raise UserError(f"{name} is too old: crowdjury supports {_RANGE}. Upgrade it, or give its export to `infer`.")
    if version > NEWEST or not community:
        remarks.append(f"That is untested: crowdjury supports {_RANGE}. Try it on a copy of the project first.")
    if not community:
        remarks.append("The token must be an Owner's or an Administrator's.")
    if "Date" not in response.headers:
        remarks.append("It does not tell its time, so keep its clock within a minute of the worker's.")
    return Support(" ".join([f"{name}.", *remarks]), not remarks)
