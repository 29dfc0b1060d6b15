# Three hosts that run k3s, kubeadm or the like. Every label is set through the Kubernetes API.
config:
  boardwise:topology:
    label: example.com/host
    boards:
      host1: { nodes: [server1, agent1] }
      host2: { nodes: [server2, agent2] }
      host3: { nodes: [server3, agent3] }
    controlPlane: [server1, server2, server3]
    labelThrough: kubernetes
  boardwise:clusters:
    pg:
      databases: { app: {} }
