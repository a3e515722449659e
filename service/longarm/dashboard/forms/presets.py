"""The presets that a new experiment can start from, each with its settings and the reasons."""

from typing import NamedTuple

_HOLDOUT = {"arms": "control\nvariant", "holdout.arm": "control", "holdout.share": "10%"}
_WHY_HOLDOUT = "A tenth of the visitors always get “control”, so that the gain can be measured."


class Preset(NamedTuple):
    title: str
    summary: str
    values: dict[str, str]
    reasons: tuple[str, ...]


PRESETS = {
    "conversions": Preset(
        "Conversions",
        "More clicks, sign-ups or purchases. Each visitor converts or does not.",
        _HOLDOUT
        | {
            "feedback.window_seconds": "1 hour",
            "feedback.default": "0",
            "feedback.bounds": "0 to 1",
        },
        (
            "Report a reward of 1 for a conversion. No report within an hour counts as 0.",
            "Results appear when that hour is over, since until then silence means nothing.",
            _WHY_HOLDOUT,
        ),
    ),
    "revenue": Preset(
        "Revenue",
        "More money from each visitor, over repeat orders and refunds.",
        _HOLDOUT
        | {
            "feedback.window_seconds": "1 hour",
            "feedback.default": "0",
            "feedback.combine": "sum",
            "sticky_seconds": "30 days",
        },
        (
            "Report each order’s amount as a reward, and a refund as a negative one. They add up.",
            "The learner learns from a visitor’s first hour. No order counts as 0.",
            "A visitor keeps their arm for 30 days, and the results follow them for that long. "
            "Send their id as `subject`.",
            _WHY_HOLDOUT,
        ),
    ),
    "page": Preset(
        "Parts of a page",
        "The best headline, image and button together, or the best price in a range.",
        {
            "factors": "headline: plain, urgent\nimage: people, product\nbutton: green, blue",
            "feedback.window_seconds": "1 hour",
            "feedback.default": "0",
        },
        (
            "Every combination is an arm, and a decision’s `payload` has the levels to show.",
            "Each visitor teaches it about every factor at once, so it needs far less traffic than "
            "the same number of unrelated arms would.",
            "Report a reward of 1 for a conversion, or the order’s amount if a factor is a price. "
            "No report within an hour counts as 0.",
        ),
    ),
    "routing": Preset(
        "Routing",
        "The provider, model or region with the least latency or cost.",
        {"objective": "loss", "feedback.window_seconds": "10 minutes"},
        (
            "Report each call’s time or cost as a loss. It is learned at once.",
            "Report a failed call too, as a large loss. A call with no report in 10 minutes "
            "teaches nothing.",
            "To get the best quality within a budget instead, choose the reward, and add the cost "
            "as a metric with a limit.",
        ),
    ),
    "ranking": Preset(
        "Ranking",
        "The best items for several slots of a page.",
        {
            "feedback.window_seconds": "10 minutes",
            "feedback.default": "0",
            "holdout.share": "10%",
        },
        (
            "Ask for several arms with `count`, and report a reward of 1 for a slot that is "
            "clicked. No click within 10 minutes counts as 0.",
            "Send your own order as `baseline` with each request. A tenth of the visitors always "
            "get it, so that the gain can be measured.",
            "Give the arms `features`, so that what is learned carries over to new items.",
        ),
    ),
    "private": Preset(
        "Private outcomes",
        "Outcomes that must not leave the device as they are.",
        {
            "privacy.mechanism": "one-bit",
            "privacy.epsilon": "1",
            "privacy.low": "0",
            "privacy.high": "1",
        },
        (
            "The SDK’s `PrivateClient` sends one random bit that leans towards the outcome.",
            "Set the range to that of your outcomes, and keep it tight: noise grows with it.",
            "Learning takes far more traffic: `longarm privacy-cost` says how much. Arms and "
            "contexts are not hidden.",
        ),
    ),
    "private-context": Preset(
        "Private context",
        "The best arm for each kind of person, without learning what kind anyone is.",
        {
            "arms": "gentle\nstrict",
            "privacy.mechanism": "subset-selection",
            "privacy.epsilon": "2",
            "privacy.low": "0",
            "privacy.high": "1",
            "privacy.context": "age: young, old\ncondition: asthma, diabetes, other",
        },
        (
            "The SDK’s `PrivateClient` picks the arm on the device, and sends one randomised "
            "report. The report hides the context, the arm and the outcome, and names no subject.",
            "List every value that each key of the context may have. Each combination of values is "
            "a cell, which gets its own verdict.",
            "Keep the cells and the arms few, since each one needs far more traffic than it would "
            "without privacy. `longarm plan` says how much.",
        ),
    ),
    "other": Preset("Something else", "Start from the defaults.", {}, ()),
}
