{{- range $kind := list "PodMonitor" "PrometheusRule" }}
{{ include "lab.crd" (dict "group" "monitoring.coreos.com" "kind" $kind "plural" (printf "%ss" (lower $kind)) "versions" (list "v1")) }}
{{- end }}
