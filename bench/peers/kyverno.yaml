apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata:
  name: three-fields
spec:
  rules:
    - name: replicated
      match: { any: [{ resources: { kinds: [postgresql.cnpg.io/v1/Cluster] } }] }
      validate:
        failureAction: Enforce
        message: a Cluster needs two instances
        pattern: { spec: { instances: ">1" } }
    - name: required-anti-affinity
      match: { any: [{ resources: { kinds: [postgresql.cnpg.io/v1/Cluster] } }] }
      validate:
        failureAction: Enforce
        message: anti-affinity must be required
        pattern: { spec: { affinity: { podAntiAffinityType: required } } }
    - name: spread
      match: { any: [{ resources: { kinds: [postgresql.cnpg.io/v1/Cluster] } }] }
      validate:
        failureAction: Enforce
        message: instances must be spread
        pattern: { spec: { topologySpreadConstraints: [{ topologyKey: "?*" }] } }
