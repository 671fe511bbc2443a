name: Golden_Project
runtime:
  name: yaml
  options: {}
description: Every key
packages:
  long:
    parameters:
      - a/b
    source: terraform-provider
    version: "0.1.0"
  short: example.com/short@1.0.0
config:
  aws:region:
    value: eu-west-1
  bare: 3
  list:
    - a
    - b
  password:
    type: string
    name: dbPassword
    secret: true
  zones:
    type: array
    default:
      - a
    description: Zones
    items:
      type: string
configuration:
  old:
    type: List<String>
    default:
      - x
components:
  site:
    name: Site
    description: A site
    inputs:
      title:
        type: string
    variables:
      upper: ${title}
    resources:
      page:
        type: a:b:Page
        properties:
          title: ${upper}
    outputs:
      id: ${page.id}
    pulumi:
      requiredVersion: ">=3.0.0"
variables:
  commit: "1234567e8"
  empty:
    - {}
    - []
    - ""
  nothing: null
  "on": "y"
  ratio: 0.25
  script: |
    #!/bin/sh
    echo hello
resources:
  found:
    type: a:b:Thing
    get:
      id:
        fn::join:
          - "-"
          - - a
            - b
      state:
        a: 1
  provider:
    type: pulumi:providers:a
    options:
      envVarMappings:
        A: B
    defaultProvider: true
  thing:
    type: a:b:Thing
    name: The Thing
    properties: ${inputs}
    options:
      additionalSecretOutputs:
        - a
      aliases:
        - urn:pulumi:a::b::c::d
        - name: old
          noParent: true
      customTimeouts:
        create: "1m"
        delete: ${wait}
        read: "4m"
        update: "2m"
      deleteBeforeReplace: false
      deletedWith: ${found}
      dependsOn: ${others}
      hideDiffs:
        - b
      ignoreChanges: []
      import: "0123"
      parent: ${found}
      pluginDownloadURL: https://example.com/plugins
      protect: ${careful}
      provider: ${provider}
      providers:
        - ${provider}
      replaceOnChanges:
        - "*"
      replaceWith:
        - ${found}
      replacementTrigger:
        at: 1
      retainOnDelete: true
      version: "1.2.3"
outputs:
  id: ${thing.id}
author: flumi
backend:
  url: file://~
license: Apache-2.0
main: "."
namespace: golden
options:
  refresh: always
plugins:
  providers:
    - name: localfile
      path: ./bin
pulumi:
  requiredVersion: ">=3.0.0"
requiredPulumiVersion: ">=3.0.0"
stackConfigDir: stacks
template:
  description: A template
version: "1.0.0"
website: https://example.com
