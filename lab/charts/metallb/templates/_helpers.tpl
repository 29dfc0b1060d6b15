{{/* Takes the chart's context and "controller" or "speaker". */}}
{{- define "metallb.labels" -}}
{{ include "lab.labels" (first .) }}
app.kubernetes.io/component: {{ last . }}
{{- end }}
