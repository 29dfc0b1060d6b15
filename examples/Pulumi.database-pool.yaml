# A tainted pool: db1 to db3 take the database and nothing else.
config:
  boardwise:topology:
    boards:
      left: { nodes: [cp1, app1, app2, db1, db2] }
      right: { nodes: [app3, db3] }
    controlPlane: [cp1]
  boardwise:nodeGroups:
    database:
      nodes: [db1, db2, db3]
      labels:
        node-pool: database
        node-role.kubernetes.io/database: "" # Talos cannot set this on a worker, so it goes through Kubernetes
      taints: [{ key: role, value: database, effect: NoSchedule }]
  boardwise:clusters:
    pg:
      placement: { group: database } # the group's labels as a selector, and a toleration for each of its taints
      databases: { app: {} }
