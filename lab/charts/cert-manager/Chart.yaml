apiVersion: v2
name: cert-manager
description: The lab's stand-in for cert-manager. It declares the kinds and runs nothing.
version: 1.0.0
appVersion: "none"
