controller:
  resources: {}
  strategy: { type: RollingUpdate }
speaker:
  resources: {}
  updateStrategy: { type: RollingUpdate }
  tolerations: []
  tolerateMaster: true
  ignoreExcludeLB: false
