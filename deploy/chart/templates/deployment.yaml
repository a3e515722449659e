apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "longarm.metadata" . | nindent 2 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  progressDeadlineSeconds: {{ add .Values.startupSeconds 300 }}
  selector:
    matchLabels:
      {{- include "longarm.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "longarm.selector" . | nindent 8 }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "longarm.selector" . | nindent 14 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: longarm
          image: "{{ required "set image.repository to where you pushed the image" .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          ports:
            - { name: http, containerPort: 8000 }
          env:
            - name: LONGARM_DATABASE_URL
              valueFrom:
                secretKeyRef: {{ toJson .Values.databaseUrl }}
            - name: LONGARM_ADMIN_KEY
              valueFrom:
                secretKeyRef: {{ toJson .Values.adminKey }}
            {{- $defaults := dict "LONGARM_LOG_FORMAT" "json" "FORWARDED_ALLOW_IPS" (join "," .Values.trustedProxies) }}
            {{- if .Values.databaseCa.name }}
            {{- $_ := merge $defaults (dict "PGSSLROOTCERT" "/etc/database-ca/ca.crt" "PGSSLMODE" "verify-full") }}
            {{- end }}
            {{- range $name, $value := merge (deepCopy .Values.env) $defaults }}
            {{- /* Helm reads a number as a float, which `quote` alone would write as 1e+06. */}}
            - { name: {{ quote $name }}, value: {{ kindIs "float64" $value | ternary (toJson $value) $value | quote }} }
            {{- end }}
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: {{ div .Values.startupSeconds 5 }}
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 2
          lifecycle:
            # Proxies need a moment to learn that the pod is going.
            preStop:
              sleep: { seconds: 10 }
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: temporary, mountPath: /tmp }
            {{- if .Values.databaseCa.name }}
            - { name: database-ca, mountPath: /etc/database-ca, readOnly: true }
            {{- end }}
      volumes:
        - { name: temporary, emptyDir: {} }
        {{- if .Values.databaseCa.name }}
        - name: database-ca
          secret:
            secretName: {{ quote .Values.databaseCa.name }}
            items: [{ key: {{ quote .Values.databaseCa.key }}, path: ca.crt }]
        {{- end }}
