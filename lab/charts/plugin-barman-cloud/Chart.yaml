apiVersion: v2
name: plugin-barman-cloud
description: The lab's stand-in for the backup plugin's chart. It runs the real plugin.
version: 0.7.0
appVersion: "v0.15.0"
