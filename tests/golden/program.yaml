# Every key of the language and the project file. It is rendered and stored, never deployed.
apiVersion: pulumi.com/v1
kind: Program
metadata:
  name: golden
program:
  name: Golden_Project
  runtime: {name: yaml, options: {}}
  description: Every key
  author: flumi
  website: https://example.com
  license: Apache-2.0
  main: .
  namespace: golden
  version: 1.0.0
  stackConfigDir: stacks
  requiredPulumiVersion: ">=3.0.0"
  pulumi: {requiredVersion: ">=3.0.0"}
  template: {description: A template}
  backend: {url: "file://~"}
  options: {refresh: always}
  plugins:
    providers: [{name: localfile, path: ./bin}]
  packages:
    short: example.com/short@1.0.0
    long: {source: terraform-provider, version: 0.1.0, parameters: [a/b]}
  config:
    bare: 3
    list: [a, b]
    aws:region: {value: eu-west-1}
    zones: {type: array, items: {type: string}, default: [a], description: Zones}
    password: {type: string, secret: true, name: dbPassword}
  configuration:
    old: {type: List<String>, default: [x]}
  components:
    site:
      name: Site
      description: A site
      pulumi: {requiredVersion: ">=3.0.0"}
      inputs:
        title: {type: string}
      variables: {upper: "${title}"}
      resources:
        page: {type: "a:b:Page", properties: {title: "${upper}"}}
      outputs: {id: "${page.id}"}
  variables:
    commit: "1234567e8"
    "on": "y"
    nothing: null
    ratio: 0.25
    script: "#!/bin/sh\necho hello\n"
    empty: [{}, [], ""]
  resources:
    provider: {type: "pulumi:providers:a", defaultProvider: true, options: {envVarMappings: {A: B}}}
    found:
      type: a:b:Thing
      get: {id: {"fn::join": ["-", [a, b]]}, state: {a: 1}}
    thing:
      type: a:b:Thing
      name: The Thing
      properties: ${inputs}
      options:
        additionalSecretOutputs: [a]
        aliases: ["urn:pulumi:a::b::c::d", {name: old, noParent: true}]
        customTimeouts: {create: 1m, update: 2m, delete: "${wait}", read: 4m}
        deleteBeforeReplace: false
        deletedWith: ${found}
        dependsOn: ${others}
        hideDiffs: [b]
        ignoreChanges: []
        import: "0123"
        parent: ${found}
        pluginDownloadURL: https://example.com/plugins
        protect: ${careful}
        provider: ${provider}
        providers: ["${provider}"]
        replaceOnChanges: ["*"]
        replaceWith: ["${found}"]
        replacementTrigger: {at: 1}
        retainOnDelete: true
        version: 1.2.3
  outputs:
    id: ${thing.id}
files:
  site/index.html: "<h1>Grüße</h1>\r\n"
  empty: ""
  a-path/that/is/much/longer/than/the/hundred/bytes/that/fit/into/an/old/tar/header/and/has/ünïcode/in/it.txt: x
