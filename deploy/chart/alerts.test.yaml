# For `promtool test rules`. Each alert is quiet at first, and then fires once.
rule_files: [alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - series: up{job="longarm", namespace="NAMESPACE", service="SERVICE", pod="a"}
        values: 0x20
      - series: up{job="longarm", namespace="NAMESPACE", service="SERVICE", pod="b"}
        values: 1x10 0x10
      - series: up{job="longarm", namespace="staging", service="SERVICE", pod="c"}
        values: 1x20
      - series: up{job="longarm", namespace="NAMESPACE", service="another", pod="d"}
        values: 1x20
    alert_rule_test:
      - { alertname: LongarmDown, eval_time: 10m, exp_alerts: [] }
      - alertname: LongarmDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: critical, namespace: NAMESPACE, service: SERVICE }
            exp_annotations:
              summary: "No replica of Longarm answers a scrape."
  - interval: 1m
    input_series:
      - series: longarm_request_seconds_count{status="200"}
        values: 0+100x40
      - series: longarm_request_seconds_count{status="503"}
        values: 0+1x20 40+20x20
    alert_rule_test:
      - { alertname: LongarmFailing, eval_time: 20m, exp_alerts: [] }
      - alertname: LongarmFailing
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: "Over 5% of Longarm's requests fail. Its log names the cause."
  - interval: 1m
    input_series:
      - series: longarm_writer_stalled_seconds{pod="a"}
        values: 0 30 0 0 30 90 150
    alert_rule_test:
      - { alertname: LongarmWriterStalled, eval_time: 3m, exp_alerts: [] }
      - alertname: LongarmWriterStalled
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: critical, pod: a }
            exp_annotations:
              summary: "A replica of Longarm has work, and commits none of it."
  - interval: 1m
    input_series:
      - series: longarm_experiment_warning{experiment="router", code="arm_silent", arm="north", pod="a"}
        values: _x10 1x10
      - series: longarm_experiment_warning{experiment="router", code="arm_silent", arm="north", pod="b"}
        values: _x10 1x10
      - series: longarm_experiment_warning{experiment="router", code="arm_overtaken", arm="south", pod="a"}
        values: 1x20
    alert_rule_test:
      - { alertname: LongarmArmSilent, eval_time: 12m, exp_alerts: [] }
      - alertname: LongarmArmSilent
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: critical, experiment: router, arm: north }
            exp_annotations:
              summary: "router: outcomes of the arm north are not arriving."
  - interval: 1m
    input_series:
      - series: longarm_experiment_warning{experiment="router", code="feedback_stopped", arm="", pod="a"}
        values: 1x20
    alert_rule_test:
      - { alertname: LongarmFeedbackStopped, eval_time: 10m, exp_alerts: [] }
      - alertname: LongarmFeedbackStopped
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: warning, experiment: router }
            exp_annotations:
              summary: "router makes decisions, and gets no feedback."
  - interval: 1m
    input_series:
      - series: longarm_experiment_limit_used{experiment="router", metric="cost"}
        values: 1.02x40 1.3x40
    alert_rule_test:
      - { alertname: LongarmLimitPassed, eval_time: 40m, exp_alerts: [] }
      - alertname: LongarmLimitPassed
        eval_time: 75m
        exp_alerts:
          - exp_labels: { severity: warning, experiment: router, metric: cost }
            exp_annotations:
              summary: "router: cost is over 10% past its limit."
  - interval: 1m
    input_series:
      - series: longarm_settling_lag_seconds
        values: 2x15 120x15
    alert_rule_test:
      - { alertname: LongarmSettlingLate, eval_time: 15m, exp_alerts: [] }
      - alertname: LongarmSettlingLate
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: "Feedback windows end over a minute late, so learning lags."
