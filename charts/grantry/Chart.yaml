apiVersion: v2
name: grantry
description: Governs research agents with one pool of credit.
type: application
version: 0.1.0
appVersion: 0.1.0
# ValidatingAdmissionPolicy and native sidecars.
kubeVersion: ">=1.30.0-0"
