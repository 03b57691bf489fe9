apiVersion: v2
name: deadair
description: An OpenTelemetry monitor for voice agents, which flags silent confirmations and times the answer.
type: application
version: 0.1.0
appVersion: 0.1.0
