name: boardwise
description: Highly available PostgreSQL across the boards of a Talos cluster
runtime:
  name: nodejs
  options:
    typescript: false
