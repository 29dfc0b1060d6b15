name: boardwise
description: Highly available PostgreSQL across the boards of a Talos cluster
main: program.js
runtime:
  name: nodejs
  options:
    typescript: false
