apiVersion: v2
name: prometheus
description: The lab's stand-in for the Prometheus operator. It declares the kinds and runs nothing.
version: 1.0.0
