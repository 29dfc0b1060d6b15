name: own-workloads
description: A Pulumi program of your own that places its Deployments on Boardwise's node groups
main: index.ts
runtime:
  name: nodejs
  options:
    typescript: false
    nodeargs: --import tsx
