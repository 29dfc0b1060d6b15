{{- /* The real chart, too, leaves its definitions out unless asked. */}}
{{- if or .Values.crds.enabled .Values.installCRDs }}
{{- range $kind := list "Certificate" "Issuer" }}
{{ include "lab.crd" (dict "group" "cert-manager.io" "kind" $kind "plural" (printf "%ss" (lower $kind)) "versions" (list "v1")) }}
{{- end }}
{{- end }}
