"""`goal: "decide"`: the evidence, and not the learner, says how to spread the traffic."""

from weakref import WeakKeyDictionary

from longarm.decisions.findings import Findings
from longarm.decisions.readers.evidence import Evidence
from longarm.decisions.readers.segments import Segments
from longarm.experiments.settings import ExperimentSettings
from longarm.statistics.allocation import Allocation

_latest: WeakKeyDictionary[Evidence, Findings] = WeakKeyDictionary()


def allocation(
    settings: ExperimentSettings, evidence: Evidence, segments: Segments | None
) -> Allocation | None:
    """It goes by full blocks of outcomes, so it is worked out once for each."""
    findings = _latest.get(evidence)
    if not (findings and findings.tally is evidence.closed and findings.settings is settings):
        splits = segments.closed if segments else {}
        findings = _latest[evidence] = Findings(settings, evidence.closed, splits)
    return findings.allocation
