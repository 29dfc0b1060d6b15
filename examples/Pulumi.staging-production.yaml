# Staging and production never share a node. The rule groups-separate proves it from `apartFrom`.
config:
  boardwise:topology:
    boards:
      left: { nodes: [cp1, prod1, prod2, stage1] }
      right: { nodes: [prod3, stage2] }
    controlPlane: [cp1]
  boardwise:nodeGroups:
    production:
      nodes: [prod1, prod2, prod3]
      labels: { environment: production }
    staging:
      nodes: [stage1, stage2]
      labels: { environment: staging }
      apartFrom: [production]
  boardwise:clusters:
    shop:
      namespace: production
      placement: { group: production }
      databases: { shop: {} }
    shop-staging:
      namespace: staging
      instances: 2
      placement: { group: staging }
      databases: { shop: {} }
