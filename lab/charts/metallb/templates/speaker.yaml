{{- $name := include "lab.fullname" . }}
{{- $labels := include "metallb.labels" (list . "speaker") }}
{{- $speaker := omit .Values.speaker "topologySpreadConstraints" }}
{{- if $speaker.tolerateMaster }}
{{- $controlPlane := dict "key" "node-role.kubernetes.io/control-plane" "operator" "Exists" "effect" "NoSchedule" }}
{{- $_ := set $speaker "tolerations" (prepend $speaker.tolerations $controlPlane) }}
{{- end }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ $name }}-speaker
  labels: {{- $labels | nindent 4 }}
spec:
  updateStrategy: {{ toJson $speaker.updateStrategy }}
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template:
    metadata:
      labels: {{- $labels | nindent 8 }}
    spec:
      {{- include "lab.placement" $speaker | nindent 6 }}
      serviceAccountName: {{ $name }}
      terminationGracePeriodSeconds: 0
      hostNetwork: true
      volumes:
        - { name: memberlist, secret: { secretName: {{ $name }}-memberlist } }
      containers:
        - name: speaker
          image: quay.io/metallb/speaker:{{ .Chart.AppVersion }}
          args:
            - --port=0
            - --ml-bindport=7946
            - --ml-labels=app.kubernetes.io/name=metallb,app.kubernetes.io/component=speaker
            - --ml-secret-key-path=/etc/memberlist
            {{- if $speaker.ignoreExcludeLB }}
            - --ignore-exclude-lb
            {{- end }}
          env:
            - { name: GOMAXPROCS, value: "1" }
            - { name: METALLB_POD_NAME, valueFrom: { fieldRef: { fieldPath: metadata.name } } }
            - { name: METALLB_NODE_NAME, valueFrom: { fieldRef: { fieldPath: spec.nodeName } } }
            - { name: METALLB_ML_BIND_ADDR, valueFrom: { fieldRef: { fieldPath: status.podIP } } }
          securityContext:
            capabilities: { add: [NET_RAW] }
          resources: {{ toJson $speaker.resources }}
          volumeMounts:
            - { name: memberlist, mountPath: /etc/memberlist }
          readinessProbe: { httpGet: { host: 127.0.0.1, port: 17472, path: /readyz }, initialDelaySeconds: 10 }
          livenessProbe: { httpGet: { host: 127.0.0.1, port: 17472, path: /healthz }, initialDelaySeconds: 10 }
