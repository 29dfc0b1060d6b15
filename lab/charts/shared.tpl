{{/* Copied into every stand-in chart. */}}

{{- define "lab.fullname" -}}
{{ contains .Chart.Name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) }}
{{- end }}

{{- define "lab.labels" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end }}

{{/* The values that say where a pod goes, as fields of its spec. */}}
{{- define "lab.placement" -}}
{{- range $field, $value := pick . "nodeSelector" "affinity" "tolerations" "topologySpreadConstraints" "priorityClassName" }}
{{ $field }}: {{ toJson $value }}
{{- end }}
{{- end }}

{{/* An account that may do anything. The real charts grant less. */}}
{{- define "lab.account" -}}
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: {{ include "lab.fullname" . }} }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: {{ include "lab.fullname" . }} }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin }
subjects:
  - { kind: ServiceAccount, name: {{ include "lab.fullname" . }}, namespace: {{ .Release.Namespace }} }
{{- end }}

{{/* A definition that accepts any fields. Takes group, kind, plural and versions, the last of which is stored. */}}
{{- define "lab.crd" -}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: {{ .plural }}.{{ .group }}
  annotations: { helm.sh/resource-policy: keep }
spec:
  group: {{ .group }}
  scope: Namespaced
  names: { kind: {{ .kind }}, plural: {{ .plural }} }
  versions:
    {{- range .versions }}
    - name: {{ . }}
      served: true
      storage: {{ eq . (last $.versions) }}
      subresources: { status: {} }
      schema:
        openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true }
    {{- end }}
{{- end }}
