image:
  # Required: the registry to which you pushed the image of the Dockerfile.
  repository: ""
  # By default, the chart's appVersion.
  tag: ""
  pullSecrets: []

# Keys of Secrets that you make yourself. The chart never sees their values.
databaseUrl: { name: longarm, key: database-url }
adminKey: { name: longarm, key: admin-key }
# With a name, the database's certificate must come from this authority, and be for its host.
databaseCa: { name: "", key: ca.crt }

replicas: 2
autoscaling:
  enabled: false
  maxReplicas: 6
  cpuPercent: 70

resources:
  requests: { cpu: 500m, memory: 512Mi }
  limits: { memory: 1Gi }

# How long a start may take, with an upgrade of the database.
startupSeconds: 1800

# More variables, such as LONGARM_ALLOWED_ORIGINS.
env: {}

# The addresses or networks of the proxies whose X-Forwarded-For is believed.
trustedProxies: []

ingress:
  enabled: false
  host: ""
  className: ""
  tlsSecret: ""
  annotations: {}

# A ServiceMonitor and alert rules, for the Prometheus Operator.
monitoring:
  enabled: false
  # A key with the role `reader`.
  readerKey: { name: longarm, key: reader-key }
  # Those by which your Prometheus selects monitors and rules.
  labels: {}

podAnnotations: {}
nodeSelector: {}
tolerations: []
