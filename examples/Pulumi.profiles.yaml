# Named defaults. A Cluster's own values win: maps merge by key, lists are replaced and `null` removes.
config:
  boardwise:topology:
    boards:
      left: { nodes: [cp1, app1, app2, db1, db2] }
      right: { nodes: [app3, db3] }
    controlPlane: [cp1]
  boardwise:nodeGroups:
    database:
      nodes: [db1, db2, db3]
      labels: { node-pool: database }
      taints: [{ key: role, value: database, effect: NoSchedule }]
  boardwise:profiles:
    pool:
      placement: { group: database }
      resources: { cpu: 2, memory: 2Gi }
      parameters: { max_connections: 200 }
  boardwise:clusters:
    orders:
      profile: pool
      resources: { memory: 4Gi } # keeps the profile's 2 CPUs
    reports:
      profile: pool
      instances: 2
      placement: null # runs outside the pool
