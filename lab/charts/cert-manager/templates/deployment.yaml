apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "lab.fullname" . }}
  labels: {{- include "lab.labels" . | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "lab.labels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "lab.labels" . | nindent 8 }}
    spec:
      {{- include "lab.placement" .Values | nindent 6 }}
      containers:
        - name: cert-manager-controller
          image: quay.io/jetstack/cert-manager-controller:{{ .Chart.AppVersion }}
          args: [--leader-election-namespace=kube-system]
