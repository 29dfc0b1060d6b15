runtime: nodejs
description: Refuses PostgreSQL Clusters, workloads and Talos changes that are not safe on your boards
