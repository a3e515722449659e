# Every replica gives the same figures of an experiment, so those rules take `max`.
# The chart fills in the words in capitals, so that another install hides no dead one.
groups:
  - name: longarm
    rules:
      - alert: LongarmDown
        expr: absent(up{job="longarm", namespace="NAMESPACE", service="SERVICE"} == 1)
        for: 2m
        labels: { severity: critical, namespace: "NAMESPACE", service: "SERVICE" }
        annotations:
          summary: No replica of Longarm answers a scrape.
      - alert: LongarmFailing
        expr: >-
          sum by (namespace) (rate(longarm_request_seconds_count{status=~"5.."}[5m]))
          > 0.05 * sum by (namespace) (rate(longarm_request_seconds_count[5m]))
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Over 5% of Longarm's requests fail. Its log names the cause.
      - alert: LongarmWriterStalled
        expr: longarm_writer_stalled_seconds > 10
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: A replica of Longarm has work, and commits none of it.
      - alert: LongarmArmSilent
        expr: max by (namespace, experiment, arm) (longarm_experiment_warning{code="arm_silent"})
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.experiment }}: outcomes of the arm {{ $labels.arm }} are not arriving.'
      - alert: LongarmFeedbackStopped
        expr: >-
          max by (namespace, experiment)
          (longarm_experiment_warning{code=~"feedback_stopped|no_feedback"})
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.experiment }} makes decisions, and gets no feedback.'
      - alert: LongarmLimitPassed
        expr: max by (namespace, experiment, metric) (longarm_experiment_limit_used) > 1.1
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.experiment }}: {{ $labels.metric }} is over 10% past its limit.'
      - alert: LongarmSettlingLate
        expr: max by (namespace) (longarm_settling_lag_seconds) > 60
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Feedback windows end over a minute late, so learning lags.
