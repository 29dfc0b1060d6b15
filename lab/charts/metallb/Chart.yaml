apiVersion: v2
name: metallb
description: The lab's stand-in for MetalLB's chart. It runs the real controller and speakers.
version: 0.16.1
appVersion: "v0.16.2"
