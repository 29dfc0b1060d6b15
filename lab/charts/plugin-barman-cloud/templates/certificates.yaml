{{- /* The Certificates make the chart need cert-manager, as the real one does. Nothing issues them, so Helm does. */}}
{{- range $side, $host := dict "server" "barman-cloud" "client" "barman-cloud-client" }}
{{- $name := printf "barman-cloud-%s-tls" $side }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: { name: barman-cloud-{{ $side }} }
spec: { commonName: {{ $host }}, secretName: {{ $name }} }
---
apiVersion: v1
kind: Secret
metadata: { name: {{ $name }} }
type: kubernetes.io/tls
{{- with lookup "v1" "Secret" $.Release.Namespace $name }}
data: {{ toJson .data }}
{{- else }}
{{- $pair := genSelfSignedCertWithKey $host nil (list $host) 365 (genPrivateKey "ecdsa") }}
data: { tls.crt: {{ b64enc $pair.Cert }}, tls.key: {{ b64enc $pair.Key }} }
{{- end }}
{{- end }}
