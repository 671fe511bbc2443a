# Written by tests/compatibility/capture.py. Do not edit.
deleting: one
failed: one
mid-run: one
settled: two
stalled: one
state/.pulumi/history/deleting/dev/dev-1798370084445947617.history.json: |
  {
      "kind": "update",
      "startTime": 1798370078,
      "message": "the Stack is new",
      "environment": {
          "exec.agent": "flumi",
          "exec.kind": "auto.local",
          "pulumi.arch": "amd64",
          "pulumi.env.PULUMI_AUTOMATION_API": "set",
          "pulumi.env.PULUMI_BACKEND_URL": "set",
          "pulumi.env.PULUMI_CONFIG_PASSPHRASE": "set",
          "pulumi.env.PULUMI_DEBUG_COMMANDS": "true",
          "pulumi.env.PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION": "true",
          "pulumi.env.PULUMI_ENV": "set",
          "pulumi.env.PULUMI_HOME": "set",
          "pulumi.env.PULUMI_SKIP_UPDATE_CHECK": "true",
          "pulumi.flag.color": "set",
          "pulumi.flag.diff": "true",
          "pulumi.flag.event-log": "set",
          "pulumi.flag.exec-agent": "set",
          "pulumi.flag.exec-kind": "set",
          "pulumi.flag.message": "set",
          "pulumi.flag.non-interactive": "true",
          "pulumi.flag.skip-preview": "true",
          "pulumi.flag.stack": "set",
          "pulumi.flag.suppress-progress": "true",
          "pulumi.flag.yes": "true",
          "pulumi.os": "linux",
          "pulumi.version": "3.125.0",
          "updatePlan": "false"
      },
      "config": {
          "deleting:folder": "<folder>"
      },
      "version": 0,
      "result": "succeeded",
      "endTime": 1798370084,
      "resourceChanges": {
          "create": 2
      }
  }
state/.pulumi/history/deleting/dev/dev-1798370084445947617.history.json.attrs: |
  {"user.cache_control":"","user.content_disposition":"","user.content_encoding":"","user.content_language":"","user.content_type":"text/plain; charset=utf-8","user.metadata":null,"md5":"yceTUfKU4c+iEfp0CF/BIQ=="}
state/.pulumi/history/failed/dev/dev-1798370124187827496.history.json: |
  {
      "kind": "update",
      "startTime": 1798370123,
      "message": "the Stack is new",
      "environment": {
          "exec.agent": "flumi",
          "exec.kind": "auto.local",
          "pulumi.arch": "amd64",
          "pulumi.env.PULUMI_AUTOMATION_API": "set",
          "pulumi.env.PULUMI_BACKEND_URL": "set",
          "pulumi.env.PULUMI_CONFIG_PASSPHRASE": "set",
          "pulumi.env.PULUMI_DEBUG_COMMANDS": "true",
          "pulumi.env.PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION": "true",
          "pulumi.env.PULUMI_ENV": "set",
          "pulumi.env.PULUMI_HOME": "set",
          "pulumi.env.PULUMI_SKIP_UPDATE_CHECK": "true",
          "pulumi.flag.color": "set",
          "pulumi.flag.diff": "true",
          "pulumi.flag.event-log": "set",
          "pulumi.flag.exec-agent": "set",
          "pulumi.flag.exec-kind": "set",
          "pulumi.flag.message": "set",
          "pulumi.flag.non-interactive": "true",
          "pulumi.flag.skip-preview": "true",
          "pulumi.flag.stack": "set",
          "pulumi.flag.suppress-progress": "true",
          "pulumi.flag.yes": "true",
          "pulumi.os": "linux",
          "pulumi.version": "3.125.0",
          "updatePlan": "false"
      },
      "config": {
          "failed:folder": "<folder>"
      },
      "version": 0,
      "result": "failed",
      "endTime": 1798370124,
      "resourceChanges": {
          "create": 2
      }
  }
state/.pulumi/history/failed/dev/dev-1798370124187827496.history.json.attrs: |
  {"user.cache_control":"","user.content_disposition":"","user.content_encoding":"","user.content_language":"","user.content_type":"text/plain; charset=utf-8","user.metadata":null,"md5":"dfotDjAWihCqEQBK+sOrpQ=="}
state/.pulumi/history/settled/dev/dev-1798370085219095997.history.json: |
  {
      "kind": "update",
      "startTime": 1798370079,
      "message": "the Stack is new",
      "environment": {
          "exec.agent": "flumi",
          "exec.kind": "auto.local",
          "pulumi.arch": "amd64",
          "pulumi.env.PULUMI_AUTOMATION_API": "set",
          "pulumi.env.PULUMI_BACKEND_URL": "set",
          "pulumi.env.PULUMI_CONFIG_PASSPHRASE": "set",
          "pulumi.env.PULUMI_DEBUG_COMMANDS": "true",
          "pulumi.env.PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION": "true",
          "pulumi.env.PULUMI_ENV": "set",
          "pulumi.env.PULUMI_HOME": "set",
          "pulumi.env.PULUMI_SKIP_UPDATE_CHECK": "true",
          "pulumi.flag.color": "set",
          "pulumi.flag.diff": "true",
          "pulumi.flag.event-log": "set",
          "pulumi.flag.exec-agent": "set",
          "pulumi.flag.exec-kind": "set",
          "pulumi.flag.message": "set",
          "pulumi.flag.non-interactive": "true",
          "pulumi.flag.skip-preview": "true",
          "pulumi.flag.stack": "set",
          "pulumi.flag.suppress-progress": "true",
          "pulumi.flag.yes": "true",
          "pulumi.os": "linux",
          "pulumi.version": "3.125.0",
          "updatePlan": "false"
      },
      "config": {
          "settled:folder": "<folder>"
      },
      "version": 0,
      "result": "succeeded",
      "endTime": 1798370085,
      "resourceChanges": {
          "create": 2
      }
  }
state/.pulumi/history/settled/dev/dev-1798370085219095997.history.json.attrs: |
  {"user.cache_control":"","user.content_disposition":"","user.content_encoding":"","user.content_language":"","user.content_type":"text/plain; charset=utf-8","user.metadata":null,"md5":"XOQvWzCGHkUSkvB8wai00g=="}
state/.pulumi/history/settled/dev/dev-1798370091661017148.history.json: |
  {
      "kind": "update",
      "startTime": 1798370089,
      "message": "the source is at 2@sha256:d78bb87fdba745b2eab305e9881bafd20451e9fa0c984e0c77d252e376f2fd15",
      "environment": {
          "exec.agent": "flumi",
          "exec.kind": "auto.local",
          "pulumi.arch": "amd64",
          "pulumi.env.PULUMI_AUTOMATION_API": "set",
          "pulumi.env.PULUMI_BACKEND_URL": "set",
          "pulumi.env.PULUMI_CONFIG_PASSPHRASE": "set",
          "pulumi.env.PULUMI_DEBUG_COMMANDS": "true",
          "pulumi.env.PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION": "true",
          "pulumi.env.PULUMI_ENV": "set",
          "pulumi.env.PULUMI_HOME": "set",
          "pulumi.env.PULUMI_SKIP_UPDATE_CHECK": "true",
          "pulumi.flag.color": "set",
          "pulumi.flag.diff": "true",
          "pulumi.flag.event-log": "set",
          "pulumi.flag.exec-agent": "set",
          "pulumi.flag.exec-kind": "set",
          "pulumi.flag.message": "set",
          "pulumi.flag.non-interactive": "true",
          "pulumi.flag.skip-preview": "true",
          "pulumi.flag.stack": "set",
          "pulumi.flag.suppress-progress": "true",
          "pulumi.flag.yes": "true",
          "pulumi.os": "linux",
          "pulumi.version": "3.125.0",
          "updatePlan": "false"
      },
      "config": {
          "settled:folder": "<folder>"
      },
      "version": 0,
      "result": "succeeded",
      "endTime": 1798370091,
      "resourceChanges": {
          "same": 1,
          "update": 1
      }
  }
state/.pulumi/history/settled/dev/dev-1798370091661017148.history.json.attrs: |
  {"user.cache_control":"","user.content_disposition":"","user.content_encoding":"","user.content_language":"","user.content_type":"text/plain; charset=utf-8","user.metadata":null,"md5":"u9lothFGM1oxbWUN+QZdtA=="}
state/.pulumi/history/settled/dev/dev-1798370103057349799.history.json: |
  {
      "kind": "update",
      "startTime": 1798370101,
      "message": "a reconciliation was requested",
      "environment": {
          "exec.agent": "flumi",
          "exec.kind": "auto.local",
          "pulumi.arch": "amd64",
          "pulumi.env.PULUMI_AUTOMATION_API": "set",
          "pulumi.env.PULUMI_BACKEND_URL": "set",
          "pulumi.env.PULUMI_CONFIG_PASSPHRASE": "set",
          "pulumi.env.PULUMI_DEBUG_COMMANDS": "true",
          "pulumi.env.PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION": "true",
          "pulumi.env.PULUMI_ENV": "set",
          "pulumi.env.PULUMI_HOME": "set",
          "pulumi.env.PULUMI_SKIP_UPDATE_CHECK": "true",
          "pulumi.flag.color": "set",
          "pulumi.flag.diff": "true",
          "pulumi.flag.event-log": "set",
          "pulumi.flag.exec-agent": "set",
          "pulumi.flag.exec-kind": "set",
          "pulumi.flag.message": "set",
          "pulumi.flag.non-interactive": "true",
          "pulumi.flag.skip-preview": "true",
          "pulumi.flag.stack": "set",
          "pulumi.flag.suppress-progress": "true",
          "pulumi.flag.yes": "true",
          "pulumi.os": "linux",
          "pulumi.version": "3.125.0",
          "updatePlan": "false"
      },
      "config": {
          "settled:folder": "<folder>"
      },
      "version": 0,
      "result": "succeeded",
      "endTime": 1798370103,
      "resourceChanges": {
          "same": 2
      }
  }
state/.pulumi/history/settled/dev/dev-1798370103057349799.history.json.attrs: |
  {"user.cache_control":"","user.content_disposition":"","user.content_encoding":"","user.content_language":"","user.content_type":"text/plain; charset=utf-8","user.metadata":null,"md5":"/T3GhArK5u+Ir2NXTZ5whA=="}
state/.pulumi/history/stalled/dev/dev-1798370084456963885.history.json: |
  {
      "kind": "update",
      "startTime": 1798370078,
      "message": "the Stack is new",
      "environment": {
          "exec.agent": "flumi",
          "exec.kind": "auto.local",
          "pulumi.arch": "amd64",
          "pulumi.env.PULUMI_AUTOMATION_API": "set",
          "pulumi.env.PULUMI_BACKEND_URL": "set",
          "pulumi.env.PULUMI_CONFIG_PASSPHRASE": "set",
          "pulumi.env.PULUMI_DEBUG_COMMANDS": "true",
          "pulumi.env.PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION": "true",
          "pulumi.env.PULUMI_ENV": "set",
          "pulumi.env.PULUMI_HOME": "set",
          "pulumi.env.PULUMI_SKIP_UPDATE_CHECK": "true",
          "pulumi.flag.color": "set",
          "pulumi.flag.diff": "true",
          "pulumi.flag.event-log": "set",
          "pulumi.flag.exec-agent": "set",
          "pulumi.flag.exec-kind": "set",
          "pulumi.flag.message": "set",
          "pulumi.flag.non-interactive": "true",
          "pulumi.flag.skip-preview": "true",
          "pulumi.flag.stack": "set",
          "pulumi.flag.suppress-progress": "true",
          "pulumi.flag.yes": "true",
          "pulumi.os": "linux",
          "pulumi.version": "3.125.0",
          "updatePlan": "false"
      },
      "config": {
          "stalled:folder": "<folder>"
      },
      "version": 0,
      "result": "succeeded",
      "endTime": 1798370084,
      "resourceChanges": {
          "create": 2
      }
  }
state/.pulumi/history/stalled/dev/dev-1798370084456963885.history.json.attrs: |
  {"user.cache_control":"","user.content_disposition":"","user.content_encoding":"","user.content_language":"","user.content_type":"text/plain; charset=utf-8","user.metadata":null,"md5":"nDxf2tTVdWUNVl2pk5834g=="}
state/.pulumi/history/suspended/dev/dev-1798370085154479588.history.json: |
  {
      "kind": "update",
      "startTime": 1798370079,
      "message": "the Stack is new",
      "environment": {
          "exec.agent": "flumi",
          "exec.kind": "auto.local",
          "pulumi.arch": "amd64",
          "pulumi.env.PULUMI_AUTOMATION_API": "set",
          "pulumi.env.PULUMI_BACKEND_URL": "set",
          "pulumi.env.PULUMI_CONFIG_PASSPHRASE": "set",
          "pulumi.env.PULUMI_DEBUG_COMMANDS": "true",
          "pulumi.env.PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION": "true",
          "pulumi.env.PULUMI_ENV": "set",
          "pulumi.env.PULUMI_HOME": "set",
          "pulumi.env.PULUMI_SKIP_UPDATE_CHECK": "true",
          "pulumi.flag.color": "set",
          "pulumi.flag.diff": "true",
          "pulumi.flag.event-log": "set",
          "pulumi.flag.exec-agent": "set",
          "pulumi.flag.exec-kind": "set",
          "pulumi.flag.message": "set",
          "pulumi.flag.non-interactive": "true",
          "pulumi.flag.skip-preview": "true",
          "pulumi.flag.stack": "set",
          "pulumi.flag.suppress-progress": "true",
          "pulumi.flag.yes": "true",
          "pulumi.os": "linux",
          "pulumi.version": "3.125.0",
          "updatePlan": "false"
      },
      "config": {
          "suspended:folder": "<folder>"
      },
      "version": 0,
      "result": "succeeded",
      "endTime": 1798370085,
      "resourceChanges": {
          "create": 2
      }
  }
state/.pulumi/history/suspended/dev/dev-1798370085154479588.history.json.attrs: |
  {"user.cache_control":"","user.content_disposition":"","user.content_encoding":"","user.content_language":"","user.content_type":"text/plain; charset=utf-8","user.metadata":null,"md5":"gVQasWPzdFy/BTcSkhn+Yg=="}
state/.pulumi/locks/organization/mid-run/dev/afb05a39-c6e6-457a-a928-722f69055e31.json: '{"pid":18508,"username":"user","hostname":"host","timestamp":"2026-12-27T11:15:12.62590208Z"}'
state/.pulumi/locks/organization/mid-run/dev/afb05a39-c6e6-457a-a928-722f69055e31.json.attrs: |
  {"user.cache_control":"","user.content_disposition":"","user.content_encoding":"","user.content_language":"","user.content_type":"text/plain; charset=utf-8","user.metadata":null,"md5":"iLu052K67Ess2UrDTbNvBA=="}
state/.pulumi/meta.yaml: |
  version: 1
state/.pulumi/meta.yaml.attrs: |
  {"user.cache_control":"","user.content_disposition":"","user.content_encoding":"","user.content_language":"","user.content_type":"text/plain; charset=utf-8","user.metadata":null,"md5":"EaRWdV65+nlqCnYlI4a4Wg=="}
state/.pulumi/stacks/deleting/dev.json: |
  {
      "version": 3,
      "checkpoint": {
          "stack": "organization/deleting/dev",
          "latest": {
              "manifest": {
                  "time": "2026-12-27T11:14:44.420608693Z",
                  "magic": "afd36b0bf37689d2abff9739eedb9f7d38ce3975d9fb50727bb48b32cf911bd3",
                  "version": "3.125.0"
              },
              "secrets_providers": {
                  "type": "passphrase",
                  "state": {
                      "salt": "v1:B54uKiePotQ=:v1:EYpWGSuLLoFOC1PA:lvS21RZxcdMA0jfjsgbBoGbaSzXNZQ=="
                  }
              },
              "resources": [
                  {
                      "urn": "urn:pulumi:dev::deleting::pulumi:pulumi:Stack::deleting-dev",
                      "custom": false,
                      "type": "pulumi:pulumi:Stack",
                      "outputs": {
                          "password": {
                              "4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270",
                              "ciphertext": "v1:p74zIE0Qzdoi1hQr:LcQYj/ul0ks/iSvcAgxCRvsv5Zk+DU9mNf//phW4GqCdxbYChA=="
                          },
                          "size": 3
                      },
                      "created": "2026-12-27T11:14:38.906738471Z",
                      "modified": "2026-12-27T11:14:38.906738471Z",
                      "sourcePosition": "project:///../../../../../../../../github.com/pulumi/pulumi-yaml@v1.25.0/pkg/server/server.go#317"
                  },
                  {
                      "urn": "urn:pulumi:dev::deleting::pulumi:providers:localfile::default",
                      "custom": true,
                      "id": "5feb89ec-df4d-4b4c-8076-c752e1aae287",
                      "type": "pulumi:providers:localfile",
                      "created": "2026-12-27T11:14:43.67973512Z",
                      "modified": "2026-12-27T11:14:43.67973512Z"
                  },
                  {
                      "urn": "urn:pulumi:dev::deleting::localfile:index:File::file",
                      "custom": true,
                      "id": "<folder>/deleting",
                      "type": "localfile:index:File",
                      "inputs": {
                          "content": "one",
                          "path": "<folder>/deleting"
                      },
                      "outputs": {
                          "content": "one",
                          "path": "<folder>/deleting",
                          "size": 3
                      },
                      "parent": "urn:pulumi:dev::deleting::pulumi:pulumi:Stack::deleting-dev",
                      "provider": "urn:pulumi:dev::deleting::pulumi:providers:localfile::default::5feb89ec-df4d-4b4c-8076-c752e1aae287",
                      "propertyDependencies": {
                          "content": [],
                          "path": []
                      },
                      "created": "2026-12-27T11:14:43.742275062Z",
                      "modified": "2026-12-27T11:14:43.742275062Z",
                      "sourcePosition": "project:///../../../../../../../../github.com/pulumi/pulumi-yaml@v1.25.0/pkg/pulumiyaml/run.go#1391"
                  }
              ]
          }
      }
  }
state/.pulumi/stacks/deleting/dev.json.attrs: |
  {"user.cache_control":"","user.content_disposition":"","user.content_encoding":"","user.content_language":"","user.content_type":"text/plain; charset=utf-8","user.metadata":null,"md5":"3Xvxy5MZq4sLavPxhqidNw=="}
state/.pulumi/stacks/failed/dev.json: |
  {
      "version": 3,
      "checkpoint": {
          "stack": "organization/failed/dev",
          "latest": {
              "manifest": {
                  "time": "2026-12-27T11:15:24.166723903Z",
                  "magic": "afd36b0bf37689d2abff9739eedb9f7d38ce3975d9fb50727bb48b32cf911bd3",
                  "version": "3.125.0"
              },
              "secrets_providers": {
                  "type": "passphrase",
                  "state": {
                      "salt": "v1:vVd/cJFIbs8=:v1:tMDVsRgzCef2W+do:A1eWXIhwsvgPYTKixMVXjY0i8wtPAA=="
                  }
              },
              "resources": [
                  {
                      "urn": "urn:pulumi:dev::failed::pulumi:pulumi:Stack::failed-dev",
                      "custom": false,
                      "type": "pulumi:pulumi:Stack",
                      "outputs": {
                          "password": {
                              "4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270",
                              "ciphertext": "v1:qit5PbANSE6LPGqM:JZqgykab3GFBFnwaXc6gPHC1vcJQOx6Qu8dl9Rm3tlfljSx7Rw=="
                          },
                          "size": 3
                      },
                      "created": "2026-12-27T11:15:23.456815989Z",
                      "modified": "2026-12-27T11:15:23.456815989Z",
                      "sourcePosition": "project:///../../../../../../../../github.com/pulumi/pulumi-yaml@v1.25.0/pkg/server/server.go#317"
                  },
                  {
                      "urn": "urn:pulumi:dev::failed::pulumi:providers:localfile::default",
                      "custom": true,
                      "id": "72aba100-99de-464d-ba18-574e65287949",
                      "type": "pulumi:providers:localfile",
                      "created": "2026-12-27T11:15:24.099878992Z",
                      "modified": "2026-12-27T11:15:24.099878992Z"
                  },
                  {
                      "urn": "urn:pulumi:dev::failed::localfile:index:File::file",
                      "custom": true,
                      "id": "<folder>/failed",
                      "type": "localfile:index:File",
                      "inputs": {
                          "content": "one",
                          "path": "<folder>/failed"
                      },
                      "outputs": {
                          "content": "one",
                          "path": "<folder>/failed",
                          "size": 3
                      },
                      "parent": "urn:pulumi:dev::failed::pulumi:pulumi:Stack::failed-dev",
                      "provider": "urn:pulumi:dev::failed::pulumi:providers:localfile::default::72aba100-99de-464d-ba18-574e65287949",
                      "propertyDependencies": {
                          "content": [],
                          "path": []
                      },
                      "created": "2026-12-27T11:15:24.139605427Z",
                      "modified": "2026-12-27T11:15:24.139605427Z",
                      "sourcePosition": "project:///../../../../../../../../github.com/pulumi/pulumi-yaml@v1.25.0/pkg/pulumiyaml/run.go#1391"
                  }
              ]
          }
      }
  }
state/.pulumi/stacks/failed/dev.json.attrs: |
  {"user.cache_control":"","user.content_disposition":"","user.content_encoding":"","user.content_language":"","user.content_type":"text/plain; charset=utf-8","user.metadata":null,"md5":"Rqcgu4YF3S9fG1IDSHRvCw=="}
state/.pulumi/stacks/mid-run/dev.json: |
  {
      "version": 3,
      "checkpoint": {
          "stack": "organization/mid-run/dev",
          "latest": {
              "manifest": {
                  "time": "2026-12-27T11:15:14.023590908Z",
                  "magic": "afd36b0bf37689d2abff9739eedb9f7d38ce3975d9fb50727bb48b32cf911bd3",
                  "version": "3.125.0"
              },
              "secrets_providers": {
                  "type": "passphrase",
                  "state": {
                      "salt": "v1:uritQJrIuno=:v1:wJ2k2lstZaRB6RRa:rO7bVUkHR7cKfj4Aj+JeL+92I4Utiw=="
                  }
              },
              "resources": [
                  {
                      "urn": "urn:pulumi:dev::mid-run::pulumi:pulumi:Stack::mid-run-dev",
                      "custom": false,
                      "type": "pulumi:pulumi:Stack",
                      "created": "2026-12-27T11:15:12.781616388Z",
                      "modified": "2026-12-27T11:15:12.781616388Z",
                      "sourcePosition": "project:///../../../../../../../../github.com/pulumi/pulumi-yaml@v1.25.0/pkg/server/server.go#317"
                  },
                  {
                      "urn": "urn:pulumi:dev::mid-run::pulumi:providers:localfile::default",
                      "custom": true,
                      "id": "d7052120-de2b-4332-9b04-642967236bf7",
                      "type": "pulumi:providers:localfile",
                      "created": "2026-12-27T11:15:13.988930289Z",
                      "modified": "2026-12-27T11:15:13.988930289Z"
                  },
                  {
                      "urn": "urn:pulumi:dev::mid-run::localfile:index:File::file",
                      "custom": true,
                      "id": "<folder>/mid-run",
                      "type": "localfile:index:File",
                      "inputs": {
                          "content": "one",
                          "path": "<folder>/mid-run"
                      },
                      "outputs": {
                          "content": "one",
                          "path": "<folder>/mid-run",
                          "size": 3
                      },
                      "parent": "urn:pulumi:dev::mid-run::pulumi:pulumi:Stack::mid-run-dev",
                      "provider": "urn:pulumi:dev::mid-run::pulumi:providers:localfile::default::d7052120-de2b-4332-9b04-642967236bf7",
                      "propertyDependencies": {
                          "content": [],
                          "path": []
                      },
                      "created": "2026-12-27T11:15:14.012250734Z",
                      "modified": "2026-12-27T11:15:14.012250734Z",
                      "sourcePosition": "project:///../../../../../../../../github.com/pulumi/pulumi-yaml@v1.25.0/pkg/pulumiyaml/run.go#1391"
                  }
              ],
              "pending_operations": [
                  {
                      "resource": {
                          "urn": "urn:pulumi:dev::mid-run::localfile:index:File::gate",
                          "custom": true,
                          "id": "<folder>/one",
                          "type": "localfile:index:File",
                          "parent": "urn:pulumi:dev::mid-run::pulumi:pulumi:Stack::mid-run-dev",
                          "external": true,
                          "provider": "urn:pulumi:dev::mid-run::pulumi:providers:localfile::default::d7052120-de2b-4332-9b04-642967236bf7",
                          "sourcePosition": "project:///../../../../../../../../github.com/pulumi/pulumi-yaml@v1.25.0/pkg/pulumiyaml/run.go#1789"
                      },
                      "type": "reading"
                  }
              ]
          }
      }
  }
state/.pulumi/stacks/mid-run/dev.json.attrs: |
  {"user.cache_control":"","user.content_disposition":"","user.content_encoding":"","user.content_language":"","user.content_type":"text/plain; charset=utf-8","user.metadata":null,"md5":"VKskJUKkSPYccvzBNf22OA=="}
state/.pulumi/stacks/settled/dev.json: |
  {
      "version": 3,
      "checkpoint": {
          "stack": "organization/settled/dev",
          "latest": {
              "manifest": {
                  "time": "2026-12-27T11:15:03.052429076Z",
                  "magic": "afd36b0bf37689d2abff9739eedb9f7d38ce3975d9fb50727bb48b32cf911bd3",
                  "version": "3.125.0"
              },
              "secrets_providers": {
                  "type": "passphrase",
                  "state": {
                      "salt": "v1:j8VRRkoed0U=:v1:+YClSO5muUyLJbBy:SLJeXZJGSUw1ToITHwx1ARa1oKv4Sw=="
                  }
              },
              "resources": [
                  {
                      "urn": "urn:pulumi:dev::settled::pulumi:pulumi:Stack::settled-dev",
                      "custom": false,
                      "type": "pulumi:pulumi:Stack",
                      "outputs": {
                          "password": {
                              "4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270",
                              "ciphertext": "v1:lr7O0hkdblZdBnXL:UELc6Dn18wyHiv8pr4T9+SdNCvKhhSPFse6CbMeHG+SYt6MP8Q=="
                          },
                          "size": 3
                      },
                      "created": "2026-12-27T11:14:39.769269081Z",
                      "modified": "2026-12-27T11:14:39.769269081Z",
                      "sourcePosition": "project:///../../../../../../../../github.com/pulumi/pulumi-yaml@v1.25.0/pkg/server/server.go#317"
                  },
                  {
                      "urn": "urn:pulumi:dev::settled::pulumi:providers:localfile::default",
                      "custom": true,
                      "id": "3638f05d-d153-41c3-a44d-49d814f61179",
                      "type": "pulumi:providers:localfile",
                      "created": "2026-12-27T11:14:44.567340928Z",
                      "modified": "2026-12-27T11:14:44.567340928Z"
                  },
                  {
                      "urn": "urn:pulumi:dev::settled::localfile:index:File::file",
                      "custom": true,
                      "id": "<folder>/settled",
                      "type": "localfile:index:File",
                      "inputs": {
                          "content": "two",
                          "path": "<folder>/settled"
                      },
                      "outputs": {
                          "content": "two",
                          "path": "<folder>/settled",
                          "size": 3
                      },
                      "parent": "urn:pulumi:dev::settled::pulumi:pulumi:Stack::settled-dev",
                      "provider": "urn:pulumi:dev::settled::pulumi:providers:localfile::default::3638f05d-d153-41c3-a44d-49d814f61179",
                      "propertyDependencies": {
                          "content": [],
                          "path": []
                      },
                      "created": "2026-12-27T11:14:44.618934262Z",
                      "modified": "2026-12-27T11:14:51.600089008Z",
                      "sourcePosition": "project:///../../../../../../../../github.com/pulumi/pulumi-yaml@v1.25.0/pkg/pulumiyaml/run.go#1391"
                  }
              ]
          }
      }
  }
state/.pulumi/stacks/settled/dev.json.attrs: |
  {"user.cache_control":"","user.content_disposition":"","user.content_encoding":"","user.content_language":"","user.content_type":"text/plain; charset=utf-8","user.metadata":null,"md5":"ORRABOwVD8w9FBfz7R4D6g=="}
state/.pulumi/stacks/stalled/dev.json: |
  {
      "version": 3,
      "checkpoint": {
          "stack": "organization/stalled/dev",
          "latest": {
              "manifest": {
                  "time": "2026-12-27T11:14:44.382886244Z",
                  "magic": "afd36b0bf37689d2abff9739eedb9f7d38ce3975d9fb50727bb48b32cf911bd3",
                  "version": "3.125.0"
              },
              "secrets_providers": {
                  "type": "passphrase",
                  "state": {
                      "salt": "v1:WKEK3N2VDYY=:v1:xxW/x/76AbcTSg5+:utgHYNlX/W9SgB6EX4v7skEvQbAAyQ=="
                  }
              },
              "resources": [
                  {
                      "urn": "urn:pulumi:dev::stalled::pulumi:pulumi:Stack::stalled-dev",
                      "custom": false,
                      "type": "pulumi:pulumi:Stack",
                      "outputs": {
                          "password": {
                              "4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270",
                              "ciphertext": "v1:ERGxeCeZAwX2v68E:VfaO7hINuiMw7YxvTVosfgTKr06BNPun9PMnh3JuqLgLaI6JNg=="
                          },
                          "size": 3
                      },
                      "created": "2026-12-27T11:14:39.038443047Z",
                      "modified": "2026-12-27T11:14:39.038443047Z",
                      "sourcePosition": "project:///../../../../../../../../github.com/pulumi/pulumi-yaml@v1.25.0/pkg/server/server.go#317"
                  },
                  {
                      "urn": "urn:pulumi:dev::stalled::pulumi:providers:localfile::default",
                      "custom": true,
                      "id": "8bcf43a0-de61-4aff-b9d5-c33650ed08fd",
                      "type": "pulumi:providers:localfile",
                      "created": "2026-12-27T11:14:43.688155072Z",
                      "modified": "2026-12-27T11:14:43.688155072Z"
                  },
                  {
                      "urn": "urn:pulumi:dev::stalled::localfile:index:File::file",
                      "custom": true,
                      "id": "<folder>/stalled",
                      "type": "localfile:index:File",
                      "inputs": {
                          "content": "one",
                          "path": "<folder>/stalled"
                      },
                      "outputs": {
                          "content": "one",
                          "path": "<folder>/stalled",
                          "size": 3
                      },
                      "parent": "urn:pulumi:dev::stalled::pulumi:pulumi:Stack::stalled-dev",
                      "provider": "urn:pulumi:dev::stalled::pulumi:providers:localfile::default::8bcf43a0-de61-4aff-b9d5-c33650ed08fd",
                      "propertyDependencies": {
                          "content": [],
                          "path": []
                      },
                      "created": "2026-12-27T11:14:43.747305242Z",
                      "modified": "2026-12-27T11:14:43.747305242Z",
                      "sourcePosition": "project:///../../../../../../../../github.com/pulumi/pulumi-yaml@v1.25.0/pkg/pulumiyaml/run.go#1391"
                  }
              ]
          }
      }
  }
state/.pulumi/stacks/stalled/dev.json.attrs: |
  {"user.cache_control":"","user.content_disposition":"","user.content_encoding":"","user.content_language":"","user.content_type":"text/plain; charset=utf-8","user.metadata":null,"md5":"BaO0t8fnYr3pZUCeORf4nQ=="}
state/.pulumi/stacks/suspended/dev.json: |
  {
      "version": 3,
      "checkpoint": {
          "stack": "organization/suspended/dev",
          "latest": {
              "manifest": {
                  "time": "2026-12-27T11:14:45.079405008Z",
                  "magic": "afd36b0bf37689d2abff9739eedb9f7d38ce3975d9fb50727bb48b32cf911bd3",
                  "version": "3.125.0"
              },
              "secrets_providers": {
                  "type": "passphrase",
                  "state": {
                      "salt": "v1:ohMh7IXF4CM=:v1:0whsJ7wBR5FItssM:Btm4VAmcLs6vhW+abQY6FqETXzZzpQ=="
                  }
              },
              "resources": [
                  {
                      "urn": "urn:pulumi:dev::suspended::pulumi:pulumi:Stack::suspended-dev",
                      "custom": false,
                      "type": "pulumi:pulumi:Stack",
                      "outputs": {
                          "password": {
                              "4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270",
                              "ciphertext": "v1:G6pL9Ofb+5WXlvNJ:ROexEROO//7yMTrRC5PXWzJtwmfr9cBNwdazrkTKfiLh0G0Tbw=="
                          },
                          "size": 3
                      },
                      "created": "2026-12-27T11:14:39.81988534Z",
                      "modified": "2026-12-27T11:14:39.81988534Z",
                      "sourcePosition": "project:///../../../../../../../../github.com/pulumi/pulumi-yaml@v1.25.0/pkg/server/server.go#317"
                  },
                  {
                      "urn": "urn:pulumi:dev::suspended::pulumi:providers:localfile::default",
                      "custom": true,
                      "id": "68543037-10e5-46fb-ba7d-c21610029633",
                      "type": "pulumi:providers:localfile",
                      "created": "2026-12-27T11:14:44.378718428Z",
                      "modified": "2026-12-27T11:14:44.378718428Z"
                  },
                  {
                      "urn": "urn:pulumi:dev::suspended::localfile:index:File::file",
                      "custom": true,
                      "id": "<folder>/suspended",
                      "type": "localfile:index:File",
                      "inputs": {
                          "content": "one",
                          "path": "<folder>/suspended"
                      },
                      "outputs": {
                          "content": "one",
                          "path": "<folder>/suspended",
                          "size": 3
                      },
                      "parent": "urn:pulumi:dev::suspended::pulumi:pulumi:Stack::suspended-dev",
                      "provider": "urn:pulumi:dev::suspended::pulumi:providers:localfile::default::68543037-10e5-46fb-ba7d-c21610029633",
                      "propertyDependencies": {
                          "content": [],
                          "path": []
                      },
                      "created": "2026-12-27T11:14:44.457830915Z",
                      "modified": "2026-12-27T11:14:44.457830915Z",
                      "sourcePosition": "project:///../../../../../../../../github.com/pulumi/pulumi-yaml@v1.25.0/pkg/pulumiyaml/run.go#1391"
                  }
              ]
          }
      }
  }
state/.pulumi/stacks/suspended/dev.json.attrs: |
  {"user.cache_control":"","user.content_disposition":"","user.content_encoding":"","user.content_language":"","user.content_type":"text/plain; charset=utf-8","user.metadata":null,"md5":"+RPixsV8hqT/w569YpxFGQ=="}
suspended: one
