apiVersion: v2
name: flumi
description: A Flux-compatible artifact server for Pulumi, and a controller for Stacks
type: application
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">=1.28.0-0"
keywords: [flux, gitops, pulumi]
