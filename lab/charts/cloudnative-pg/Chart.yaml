apiVersion: v2
name: cloudnative-pg
description: The lab's stand-in for the operator's chart. It runs the real operator.
version: 0.29.0
appVersion: "1.30.2"
