"""The series that `/metrics` offers to dashboards and alerts."""

from prometheus_client.parser import text_string_to_metric_families


def describe(api):
    """By series, its type and its labels. A server shows some only once an outcome has settled."""
    name = api.create()
    api.feedback(api.act(name), reward=1)
    api.ok("DELETE", f"/experiments/{name}")
    return {
        sample.name: {"type": family.type, "labels": dict.fromkeys(sample.labels, True)}
        for family in text_string_to_metric_families(api.get("/metrics").text)
        for sample in family.samples
        if sample.name.startswith("longarm_") and not sample.name.endswith("_created")
    }
