# A placement block on each thing that Boardwise schedules. Each narrows the board rules and replaces none.
config:
  boardwise:topology:
    boards:
      left: { nodes: [cp1, infra1, infra2, fast1, fast2, slow1] }
      right: { nodes: [fast3, slow2] }
    controlPlane: [cp1]
  boardwise:nodeGroups:
    infra:
      nodes: [infra1, infra2]
      labels: { node-pool: infra }
      taints: [{ key: infra, effect: NoSchedule }]
    fast:
      nodes: [fast1, fast2, fast3]
      labels: { disk: nvme }
  boardwise:operator:
    placement: { group: infra }
  boardwise:backupPlugin:
    placement: # what `group: infra` is short for
      nodeSelector: { node-pool: infra }
      tolerations: [{ key: infra, operator: Exists, effect: NoSchedule }]
  boardwise:certManager: { install: true }
  boardwise:metallb:
    install: true
    placement: { group: infra }
  boardwise:clusters:
    pg:
      createNamespace: false # it already holds the Secret garage-keys
      service: { address: 192.0.2.10 }
      databases: { app: {} }
      backup:
        endpoint: http://garage.garage.svc:3900
        bucket: postgres
        region: garage
        credentialsSecret: garage-keys
      placement:
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
                - matchExpressions: [{ key: disk, operator: In, values: [nvme] }]
