{{- $plurals := dict
  "IPAddressPool" "ipaddresspools"
  "L2Advertisement" "l2advertisements"
  "ServiceL2Status" "servicel2statuses"
  "ConfigurationState" "configurationstates"
  "BFDProfile" "bfdprofiles"
  "BGPAdvertisement" "bgpadvertisements"
  "Community" "communities"
  "ServiceBGPStatus" "servicebgpstatuses" }}
{{- range $kind, $plural := $plurals }}
{{ include "lab.crd" (dict "group" "metallb.io" "kind" $kind "plural" $plural "versions" (list "v1beta1")) }}
{{- end }}
{{ include "lab.crd" (dict "group" "metallb.io" "kind" "BGPPeer" "plural" "bgppeers" "versions" (list "v1beta1" "v1beta2")) }}
  # The controller starts its webhooks only once it has put its certificate here.
  conversion:
    strategy: Webhook
    webhook:
      conversionReviewVersions: [v1]
      clientConfig:
        service: { name: metallb-webhook-service, namespace: {{ .Release.Namespace }}, path: /convert }
