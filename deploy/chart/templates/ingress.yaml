{{- if .Values.ingress.enabled }}
{{- $host := required "set ingress.host" .Values.ingress.host }}
{{- if not .Values.trustedProxies }}
{{- fail "set trustedProxies to the ingress controller's network, or all visitors share one rate limit" }}
{{- end }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "longarm.metadata" . | nindent 2 }}
  annotations: {{ toJson .Values.ingress.annotations }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with .Values.ingress.tlsSecret }}
  tls:
    - { hosts: [{{ quote $host }}], secretName: {{ quote . }} }
  {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: { name: {{ include "longarm.name" . }}, port: { name: http } }
{{- end }}
