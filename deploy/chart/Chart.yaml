apiVersion: v2
name: longarm
description: A bandit service for outcomes that misbehave, on your own PostgreSQL.
version: 0.3.0
appVersion: 0.3.0
kubeVersion: ">=1.30.0-0" # for the `sleep` hook
