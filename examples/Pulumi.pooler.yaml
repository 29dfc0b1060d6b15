# PgBouncer beside the apps, spread over both boards, in front of a database on its own nodes.
config:
  boardwise:topology:
    boards:
      left: { nodes: [cp1, app1, app2, db1, db2] }
      right: { nodes: [app3, db3] }
    controlPlane: [cp1]
  boardwise:nodeGroups:
    apps:
      nodes: [app1, app2, app3]
      labels: { node-pool: apps }
    database:
      nodes: [db1, db2, db3]
      labels: { node-pool: database }
      taints: [{ key: role, value: database, effect: NoSchedule }]
  boardwise:clusters:
    pg:
      placement: { group: database }
      databases: { app: {} }
      pooler:
        instances: 2
        mode: transaction
        placement: { group: apps } # a pooler does not inherit its Cluster's block
