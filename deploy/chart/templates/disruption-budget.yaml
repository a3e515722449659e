apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "longarm.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  # Without a database no pod is ready, and that must not hold up a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "longarm.selector" . | nindent 6 }}
