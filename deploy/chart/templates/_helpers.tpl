{{- define "longarm.name" -}}
{{ contains "longarm" .Release.Name | ternary .Release.Name (printf "%s-longarm" .Release.Name) | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "longarm.selector" -}}
app.kubernetes.io/name: longarm
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "longarm.metadata" -}}
name: {{ include "longarm.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "longarm.selector" . | nindent 2 }}
{{- end }}
