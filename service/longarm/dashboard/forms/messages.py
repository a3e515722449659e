"""The causes of a refusal, in words for someone who fills in a form rather than writes JSON."""

from collections.abc import Callable
from typing import Any

from longarm.common.errors import Cause, FieldPath
from longarm.dashboard.wording import exact

NAME_RULE = "use up to 256 letters, digits, dots, dashes or underscores; a letter or digit first"

_LIMITS = {"gt": "greater than", "ge": "at least", "lt": "less than", "le": "at most"}
_BY_KIND = {
    "missing": "fill this in",
    "string_too_short": "fill this in",
    "string_too_long": "use at most {max_length} characters",
    "too_short": "list at least {min_length}",
    "too_long": "list at most {max_length}",
    "literal_error": "choose {expected}",
    "finite_number": "write a smaller number",
    "float_type": "it must be a number",
    "int_type": "it must be a whole number",
    "bool_type": "it must be true or false",
    "string_type": "it must be text",
}


def plain(cause: Cause, show: Callable[[Any], str] = exact) -> str:
    """The cause without its path. `show` gives a limit in the units that people type."""
    for key, relation in _LIMITS.items():
        if key in cause.details:
            return f"it must be {relation} {show(cause.details[key])}"
    template = _BY_KIND.get(cause.kind)
    return template.format_map(cause.details) if template else cause.reason


def about_learner(cause: Cause, within: FieldPath) -> str:
    """`within` is the path inside one learner's settings, which starts with its kind."""
    if cause.kind == "union_tag_invalid":
        kinds = cause.details["expected_tags"].replace("'", "`")
        return f"there is no learner `{cause.details['tag']}`; choose one of {kinds}"
    if cause.kind == "union_tag_not_found":
        return 'name the learner’s `kind`, such as `{"kind": "thompson"}`'
    if len(within) < 2:
        return plain(cause)
    kind, setting, *_ = within
    if cause.kind == "extra_forbidden":
        return f"the learner `{kind}` has no setting `{setting}`"
    if cause.kind == "missing":
        return f"the learner `{kind}` needs `{setting}`"
    return f"`{setting}`: {plain(cause)}"
