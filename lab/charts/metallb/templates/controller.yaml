{{- $name := include "lab.fullname" . }}
{{- $labels := include "metallb.labels" (list . "controller") }}
{{ include "lab.account" . }}
---
apiVersion: v1
kind: Secret
metadata: { name: metallb-webhook-cert }
---
apiVersion: v1
kind: Service
metadata: { name: metallb-webhook-service }
spec:
  ports: [{ port: 443, targetPort: 9443 }]
  selector: {{- $labels | nindent 4 }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: { name: metallb-webhook-configuration }
webhooks:
  {{- range list "ipaddresspool" "l2advertisement" }}
  - name: {{ . }}validationwebhook.metallb.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    rules:
      - { apiGroups: [metallb.io], apiVersions: [v1beta1], operations: [CREATE, UPDATE], resources: [{{ . }}s] }
    clientConfig:
      service:
        name: metallb-webhook-service
        namespace: {{ $.Release.Namespace }}
        path: /validate-metallb-io-v1beta1-{{ . }}
  {{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}-controller
  labels: {{- $labels | nindent 4 }}
spec:
  strategy: {{ toJson .Values.controller.strategy }}
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template:
    metadata:
      labels: {{- $labels | nindent 8 }}
    spec:
      {{- include "lab.placement" (omit .Values.controller "topologySpreadConstraints") | nindent 6 }}
      serviceAccountName: {{ $name }}
      terminationGracePeriodSeconds: 0
      volumes:
        - { name: webhook, secret: { secretName: metallb-webhook-cert } }
      containers:
        - name: controller
          image: quay.io/metallb/controller:{{ .Chart.AppVersion }}
          args: [--port=0, --deployment={{ $name }}-controller, --ml-secret-name={{ $name }}-memberlist]
          env:
            - { name: METALLB_POD_NAME, valueFrom: { fieldRef: { fieldPath: metadata.name } } }
          resources: {{ toJson .Values.controller.resources }}
          volumeMounts:
            - { name: webhook, mountPath: /tmp/k8s-webhook-server/serving-certs, readOnly: true }
          readinessProbe: { httpGet: { port: 17472, path: /readyz }, initialDelaySeconds: 10 }
          livenessProbe: { httpGet: { port: 17472, path: /healthz }, initialDelaySeconds: 10 }
