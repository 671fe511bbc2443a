# Written by tests/compatibility/capture.py. Do not edit.
deleting: one
drifted: changed by hand
failed: one
git: one
mid-run: one
reader: one
settled: two
stalled: one
state/.pulumi/history/deleting/dev/dev-1798720206803404267.history.json: |
  {
      "kind": "update",
      "startTime": 1798720203,
      "message": "the Stack is new [flumi stack=<namespace>/deleting uid=97d1120a-4640-4fb3-97db-b8fa1d97cb68 installation=6310bd99ce]",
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
          "pulumi.flag.event-log": "set",
          "pulumi.flag.exec-agent": "set",
          "pulumi.flag.exec-kind": "set",
          "pulumi.flag.message": "set",
          "pulumi.flag.non-interactive": "true",
          "pulumi.flag.skip-preview": "true",
          "pulumi.flag.stack": "set",
          "pulumi.flag.suppress-outputs": "true",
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
      "endTime": 1798720206,
      "resourceChanges": {
          "create": 2
      }
  }
state/.pulumi/history/deleting/dev/dev-1798720206803404267.history.json.attrs: |
  {"user.cache_control":"","user.content_disposition":"","user.content_encoding":"","user.content_language":"","user.content_type":"text/plain; charset=utf-8","user.metadata":null,"md5":"1uMNZFA+YPfjasIHYh5pFw=="}
state/.pulumi/history/drifted/dev/dev-1798720221940640549.history.json: |
  {
      "kind": "update",
      "startTime": 1798720221,
      "message": "the Stack is new [flumi stack=<namespace>/drifted uid=ec775eac-d6cb-465c-bc3e-41dffcc20898 installation=6310bd99ce]",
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
          "pulumi.flag.event-log": "set",
          "pulumi.flag.exec-agent": "set",
          "pulumi.flag.exec-kind": "set",
          "pulumi.flag.message": "set",
          "pulumi.flag.non-interactive": "true",
          "pulumi.flag.skip-preview": "true",
          "pulumi.flag.stack": "set",
          "pulumi.flag.suppress-outputs": "true",
          "pulumi.flag.suppress-progress": "true",
          "pulumi.flag.yes": "true",
          "pulumi.os": "linux",
          "pulumi.version": "3.125.0",
          "updatePlan": "false"
      },
      "config": {
          "drifted:folder": "<folder>"
      },
      "version": 0,
      "result": "succeeded",
      "endTime": 1798720221,
      "resourceChanges": {
          "create": 2
      }
  }
state/.pulumi/history/drifted/dev/dev-1798720221940640549.history.json.attrs: |
  {"user.cache_control":"","user.content_disposition":"","user.content_encoding":"","user.content_language":"","user.content_type":"text/plain; charset=utf-8","user.metadata":null,"md5":"5HI+1gVh/De/KPn95C8lZg=="}
state/.pulumi/history/failed/dev/dev-1798720305558245148.history.json: |
  {
      "kind": "update",
      "startTime": 1798720304,
      "message": "the Stack is new [flumi stack=<namespace>/failed uid=08ebbe7b-324c-4e98-a0c9-0d4040f752ed installation=6310bd99ce]",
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
          "pulumi.flag.event-log": "set",
          "pulumi.flag.exec-agent": "set",
          "pulumi.flag.exec-kind": "set",
          "pulumi.flag.message": "set",
          "pulumi.flag.non-interactive": "true",
          "pulumi.flag.skip-preview": "true",
          "pulumi.flag.stack": "set",
          "pulumi.flag.suppress-outputs": "true",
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
      "endTime": 1798720305,
      "resourceChanges": {
          "create": 2
      }
  }
state/.pulumi/history/failed/dev/dev-1798720305558245148.history.json.attrs: |
  {"user.cache_control":"","user.content_disposition":"","user.content_encoding":"","user.content_language":"","user.content_type":"text/plain; charset=utf-8","user.metadata":null,"md5":"YAa7xxQ9Sja2xkyXF0NqIw=="}
state/.pulumi/history/git/dev/dev-1798720243394659780.history.json: |
  {
      "kind": "update",
      "startTime": 1798720242,
      "message": "the Stack is new [flumi stack=<namespace>/git uid=5db7ad51-f5b5-4fd1-9665-dc089f966301 installation=6310bd99ce]",
      "environment": {
          "exec.agent": "flumi",
          "exec.kind": "auto.local",
          "git.author": "test",
          "git.author.email": "a@example.com",
          "git.committer": "test",
          "git.committer.email": "a@example.com",
          "git.dirty": "true",
          "git.head": "a079a95ba019438888bd0a570ce0596db5a03d85",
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
          "pulumi.flag.event-log": "set",
          "pulumi.flag.exec-agent": "set",
          "pulumi.flag.exec-kind": "set",
          "pulumi.flag.message": "set",
          "pulumi.flag.non-interactive": "true",
          "pulumi.flag.skip-preview": "true",
          "pulumi.flag.stack": "set",
          "pulumi.flag.suppress-outputs": "true",
          "pulumi.flag.suppress-progress": "true",
          "pulumi.flag.yes": "true",
          "pulumi.os": "linux",
          "pulumi.version": "3.125.0",
          "updatePlan": "false",
          "vcs.root": "infra"
      },
      "config": {
          "git:folder": "<folder>"
      },
      "version": 0,
      "result": "succeeded",
      "endTime": 1798720243,
      "resourceChanges": {
          "create": 2
      }
  }
state/.pulumi/history/git/dev/dev-1798720243394659780.history.json.attrs: |
  {"user.cache_control":"","user.content_disposition":"","user.content_encoding":"","user.content_language":"","user.content_type":"text/plain; charset=utf-8","user.metadata":null,"md5":"s/bynnOLrA6lcoMmc+CLkg=="}
state/.pulumi/history/reader/dev/dev-1798720249792973450.history.json: |
  {
      "kind": "update",
      "startTime": 1798720248,
      "message": "the Stack is new [flumi stack=<namespace>/reader uid=84f254b8-8d19-4918-b2eb-47957453ee96 installation=6310bd99ce]",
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
          "pulumi.flag.event-log": "set",
          "pulumi.flag.exec-agent": "set",
          "pulumi.flag.exec-kind": "set",
          "pulumi.flag.message": "set",
          "pulumi.flag.non-interactive": "true",
          "pulumi.flag.skip-preview": "true",
          "pulumi.flag.stack": "set",
          "pulumi.flag.suppress-outputs": "true",
          "pulumi.flag.suppress-progress": "true",
          "pulumi.flag.yes": "true",
          "pulumi.os": "linux",
          "pulumi.version": "3.125.0",
          "updatePlan": "false"
      },
      "config": {
          "reader:folder": "<folder>",
          "reader:password": {
              "secure": "v1:jKGiTrQXlf8ecpuU:nsbCTMk9SQ0fnSA+PmaEkyDk2F67/BL+Ecb98sq3lQsqNFA="
          },
          "reader:size": "3"
      },
      "version": 0,
      "result": "succeeded",
      "endTime": 1798720249,
      "resourceChanges": {
          "create": 2
      }
  }
state/.pulumi/history/reader/dev/dev-1798720249792973450.history.json.attrs: |
  {"user.cache_control":"","user.content_disposition":"","user.content_encoding":"","user.content_language":"","user.content_type":"text/plain; charset=utf-8","user.metadata":null,"md5":"7DR+ytfJxqXCIMc4Lsc6Ew=="}
state/.pulumi/history/settled/dev/dev-1798720206198979716.history.json: |
  {
      "kind": "update",
      "startTime": 1798720203,
      "message": "the Stack is new [flumi stack=<namespace>/settled uid=aeb028d4-4556-4a0d-bd5c-2174b142ab6c installation=6310bd99ce]",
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
          "pulumi.flag.event-log": "set",
          "pulumi.flag.exec-agent": "set",
          "pulumi.flag.exec-kind": "set",
          "pulumi.flag.message": "set",
          "pulumi.flag.non-interactive": "true",
          "pulumi.flag.skip-preview": "true",
          "pulumi.flag.stack": "set",
          "pulumi.flag.suppress-outputs": "true",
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
      "endTime": 1798720206,
      "resourceChanges": {
          "create": 2
      }
  }
state/.pulumi/history/settled/dev/dev-1798720206198979716.history.json.attrs: |
  {"user.cache_control":"","user.content_disposition":"","user.content_encoding":"","user.content_language":"","user.content_type":"text/plain; charset=utf-8","user.metadata":null,"md5":"bpKwCzwhWxvMS7pYXIsumg=="}
state/.pulumi/history/settled/dev/dev-1798720210239009955.history.json: |
  {
      "kind": "update",
      "startTime": 1798720209,
      "message": "the source is at 2@sha256:d78bb87fdba745b2eab305e9881bafd20451e9fa0c984e0c77d252e376f2fd15 [flumi stack=<namespace>/settled uid=aeb028d4-4556-4a0d-bd5c-2174b142ab6c installation=6310bd99ce]",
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
          "pulumi.flag.event-log": "set",
          "pulumi.flag.exec-agent": "set",
          "pulumi.flag.exec-kind": "set",
          "pulumi.flag.message": "set",
          "pulumi.flag.non-interactive": "true",
          "pulumi.flag.skip-preview": "true",
          "pulumi.flag.stack": "set",
          "pulumi.flag.suppress-outputs": "true",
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
      "endTime": 1798720210,
      "resourceChanges": {
          "same": 1,
          "update": 1
      }
  }
state/.pulumi/history/settled/dev/dev-1798720210239009955.history.json.attrs: |
  {"user.cache_control":"","user.content_disposition":"","user.content_encoding":"","user.content_language":"","user.content_type":"text/plain; charset=utf-8","user.metadata":null,"md5":"ND9EaP/dduGI8RUvUnbK1A=="}
state/.pulumi/history/settled/dev/dev-1798720214726424692.history.json: |
  {
      "kind": "update",
      "startTime": 1798720214,
      "message": "a reconciliation was requested [flumi stack=<namespace>/settled uid=aeb028d4-4556-4a0d-bd5c-2174b142ab6c installation=6310bd99ce]",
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
          "pulumi.flag.event-log": "set",
          "pulumi.flag.exec-agent": "set",
          "pulumi.flag.exec-kind": "set",
          "pulumi.flag.message": "set",
          "pulumi.flag.non-interactive": "true",
          "pulumi.flag.skip-preview": "true",
          "pulumi.flag.stack": "set",
          "pulumi.flag.suppress-outputs": "true",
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
      "endTime": 1798720214,
      "resourceChanges": {
          "same": 2
      }
  }
state/.pulumi/history/settled/dev/dev-1798720214726424692.history.json.attrs: |
  {"user.cache_control":"","user.content_disposition":"","user.content_encoding":"","user.content_language":"","user.content_type":"text/plain; charset=utf-8","user.metadata":null,"md5":"HKczdg4qg4GzRbDydMIrxw=="}
state/.pulumi/history/stalled/dev/dev-1798720206175410870.history.json: |
  {
      "kind": "update",
      "startTime": 1798720203,
      "message": "the Stack is new [flumi stack=<namespace>/stalled uid=87b3a9fb-fecb-4495-95ea-65c0afbb104a installation=6310bd99ce]",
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
          "pulumi.flag.event-log": "set",
          "pulumi.flag.exec-agent": "set",
          "pulumi.flag.exec-kind": "set",
          "pulumi.flag.message": "set",
          "pulumi.flag.non-interactive": "true",
          "pulumi.flag.skip-preview": "true",
          "pulumi.flag.stack": "set",
          "pulumi.flag.suppress-outputs": "true",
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
      "endTime": 1798720206,
      "resourceChanges": {
          "create": 2
      }
  }
state/.pulumi/history/stalled/dev/dev-1798720206175410870.history.json.attrs: |
  {"user.cache_control":"","user.content_disposition":"","user.content_encoding":"","user.content_language":"","user.content_type":"text/plain; charset=utf-8","user.metadata":null,"md5":"BabVigWvuzIbwLHFnzBYeA=="}
state/.pulumi/history/suspended/dev/dev-1798720206549007308.history.json: |
  {
      "kind": "update",
      "startTime": 1798720203,
      "message": "the Stack is new [flumi stack=<namespace>/suspended uid=90f7c48f-7014-43df-bad5-c29e94f72a38 installation=6310bd99ce]",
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
          "pulumi.flag.event-log": "set",
          "pulumi.flag.exec-agent": "set",
          "pulumi.flag.exec-kind": "set",
          "pulumi.flag.message": "set",
          "pulumi.flag.non-interactive": "true",
          "pulumi.flag.skip-preview": "true",
          "pulumi.flag.stack": "set",
          "pulumi.flag.suppress-outputs": "true",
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
      "endTime": 1798720206,
      "resourceChanges": {
          "create": 2
      }
  }
state/.pulumi/history/suspended/dev/dev-1798720206549007308.history.json.attrs: |
  {"user.cache_control":"","user.content_disposition":"","user.content_encoding":"","user.content_language":"","user.content_type":"text/plain; charset=utf-8","user.metadata":null,"md5":"yzjBMtFKFIDSsrw8cU3cKg=="}
state/.pulumi/history/waiting/dev/dev-1798720231998484180.history.json: |
  {
      "kind": "update",
      "startTime": 1798720231,
      "message": "the Stack is new [flumi stack=<namespace>/waiting uid=d2131208-c700-4a00-ab4d-83c25a924fdd installation=6310bd99ce]",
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
          "pulumi.flag.event-log": "set",
          "pulumi.flag.exec-agent": "set",
          "pulumi.flag.exec-kind": "set",
          "pulumi.flag.message": "set",
          "pulumi.flag.non-interactive": "true",
          "pulumi.flag.plan": "set",
          "pulumi.flag.skip-preview": "true",
          "pulumi.flag.stack": "set",
          "pulumi.flag.suppress-outputs": "true",
          "pulumi.flag.suppress-progress": "true",
          "pulumi.flag.yes": "true",
          "pulumi.os": "linux",
          "pulumi.version": "3.125.0",
          "updatePlan": "true"
      },
      "config": {
          "waiting:folder": "<folder>"
      },
      "version": 0,
      "result": "succeeded",
      "endTime": 1798720231,
      "resourceChanges": {
          "create": 2
      }
  }
state/.pulumi/history/waiting/dev/dev-1798720231998484180.history.json.attrs: |
  {"user.cache_control":"","user.content_disposition":"","user.content_encoding":"","user.content_language":"","user.content_type":"text/plain; charset=utf-8","user.metadata":null,"md5":"IPDw7Y17DhxAZryaYz17vw=="}
state/.pulumi/locks/organization/mid-run/dev/87c0646e-8072-4c43-8a0a-89022783003a.json: '{"pid":13396,"username":"user","hostname":"host","timestamp":"2026-12-31T12:31:39.654580026Z"}'
state/.pulumi/locks/organization/mid-run/dev/87c0646e-8072-4c43-8a0a-89022783003a.json.attrs: |
  {"user.cache_control":"","user.content_disposition":"","user.content_encoding":"","user.content_language":"","user.content_type":"text/plain; charset=utf-8","user.metadata":null,"md5":"TQCYrYShntzKoHkwjfF/Fw=="}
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
                  "time": "2026-12-31T12:30:06.769629839Z",
                  "magic": "afd36b0bf37689d2abff9739eedb9f7d38ce3975d9fb50727bb48b32cf911bd3",
                  "version": "3.125.0"
              },
              "secrets_providers": {
                  "type": "passphrase",
                  "state": {
                      "salt": "v1:euuqxUGNPBE=:v1:6ideg9rQglqwc+uW:8ihrgbS34efYEaOrZYCUUe7yFHCIyQ=="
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
                              "ciphertext": "v1:NSz6z0YcVzExmNhh:7DrgptsAf0P05Bv4IxjkRS7ATaxjgXWX0sLZ+dHNgco5yCr4Wg=="
                          },
                          "size": 3
                      },
                      "created": "2026-12-31T12:30:04.071105814Z",
                      "modified": "2026-12-31T12:30:04.071105814Z",
                      "sourcePosition": "project:///../../../../../../../../github.com/pulumi/pulumi-yaml@v1.25.0/pkg/server/server.go#317"
                  },
                  {
                      "urn": "urn:pulumi:dev::deleting::pulumi:providers:localfile::default",
                      "custom": true,
                      "id": "a3f390c2-97ee-4205-8fe2-d39fa6125509",
                      "type": "pulumi:providers:localfile",
                      "created": "2026-12-31T12:30:06.373346936Z",
                      "modified": "2026-12-31T12:30:06.373346936Z"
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
                      "provider": "urn:pulumi:dev::deleting::pulumi:providers:localfile::default::a3f390c2-97ee-4205-8fe2-d39fa6125509",
                      "propertyDependencies": {
                          "content": [],
                          "path": []
                      },
                      "created": "2026-12-31T12:30:06.428917511Z",
                      "modified": "2026-12-31T12:30:06.428917511Z",
                      "sourcePosition": "project:///../../../../../../../../github.com/pulumi/pulumi-yaml@v1.25.0/pkg/pulumiyaml/run.go#1391"
                  }
              ]
          }
      }
  }
state/.pulumi/stacks/deleting/dev.json.attrs: |
  {"user.cache_control":"","user.content_disposition":"","user.content_encoding":"","user.content_language":"","user.content_type":"text/plain; charset=utf-8","user.metadata":null,"md5":"U895i31Ygyx/r1nf1H8DLw=="}
state/.pulumi/stacks/drifted/dev.json: |
  {
      "version": 3,
      "checkpoint": {
          "stack": "organization/drifted/dev",
          "latest": {
              "manifest": {
                  "time": "2026-12-31T12:30:21.900160503Z",
                  "magic": "afd36b0bf37689d2abff9739eedb9f7d38ce3975d9fb50727bb48b32cf911bd3",
                  "version": "3.125.0"
              },
              "secrets_providers": {
                  "type": "passphrase",
                  "state": {
                      "salt": "v1:aVotfZgoU7o=:v1:EVWRpVKXKk9XrkDx:fMT02TxImqZOzKDL+aEKVAmk9kRkvQ=="
                  }
              },
              "resources": [
                  {
                      "urn": "urn:pulumi:dev::drifted::pulumi:pulumi:Stack::drifted-dev",
                      "custom": false,
                      "type": "pulumi:pulumi:Stack",
                      "outputs": {
                          "password": {
                              "4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270",
                              "ciphertext": "v1:rm5vRq4UZ1Czz7rS:Ojh3VPFqsB9jyOfqSHiqbcHleL0Jg3H+xNrPlCAQd90gV0uswA=="
                          },
                          "size": 3
                      },
                      "created": "2026-12-31T12:30:21.250381539Z",
                      "modified": "2026-12-31T12:30:21.250381539Z",
                      "sourcePosition": "project:///../../../../../../../../github.com/pulumi/pulumi-yaml@v1.25.0/pkg/server/server.go#317"
                  },
                  {
                      "urn": "urn:pulumi:dev::drifted::pulumi:providers:localfile::default",
                      "custom": true,
                      "id": "db2458d9-5638-4428-9387-3a508d877341",
                      "type": "pulumi:providers:localfile",
                      "created": "2026-12-31T12:30:21.868279882Z",
                      "modified": "2026-12-31T12:30:21.868279882Z"
                  },
                  {
                      "urn": "urn:pulumi:dev::drifted::localfile:index:File::file",
                      "custom": true,
                      "id": "<folder>/drifted",
                      "type": "localfile:index:File",
                      "inputs": {
                          "content": "one",
                          "path": "<folder>/drifted"
                      },
                      "outputs": {
                          "content": "one",
                          "path": "<folder>/drifted",
                          "size": 3
                      },
                      "parent": "urn:pulumi:dev::drifted::pulumi:pulumi:Stack::drifted-dev",
                      "provider": "urn:pulumi:dev::drifted::pulumi:providers:localfile::default::db2458d9-5638-4428-9387-3a508d877341",
                      "propertyDependencies": {
                          "content": [],
                          "path": []
                      },
                      "created": "2026-12-31T12:30:21.877564999Z",
                      "modified": "2026-12-31T12:30:21.877564999Z",
                      "sourcePosition": "project:///../../../../../../../../github.com/pulumi/pulumi-yaml@v1.25.0/pkg/pulumiyaml/run.go#1391"
                  }
              ]
          }
      }
  }
state/.pulumi/stacks/drifted/dev.json.attrs: |
  {"user.cache_control":"","user.content_disposition":"","user.content_encoding":"","user.content_language":"","user.content_type":"text/plain; charset=utf-8","user.metadata":null,"md5":"IWI7/N9KhHXogTEQ82ZFNw=="}
state/.pulumi/stacks/failed/dev.json: |
  {
      "version": 3,
      "checkpoint": {
          "stack": "organization/failed/dev",
          "latest": {
              "manifest": {
                  "time": "2026-12-31T12:31:45.522347754Z",
                  "magic": "afd36b0bf37689d2abff9739eedb9f7d38ce3975d9fb50727bb48b32cf911bd3",
                  "version": "3.125.0"
              },
              "secrets_providers": {
                  "type": "passphrase",
                  "state": {
                      "salt": "v1:GtjOedTfYH0=:v1:gEAmnSiolrzy5MmG:ZI3KAA3DkIvVgA5ZOsns2xYgylVPsA=="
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
                              "ciphertext": "v1:YKadsPp3qLO6Xl0C:61XxFgRjNPFaFJngx8UEayCeDcZtSbaQGO2XA3Xi+J7Xcf3wKQ=="
                          },
                          "size": 3
                      },
                      "created": "2026-12-31T12:31:44.988118244Z",
                      "modified": "2026-12-31T12:31:44.988118244Z",
                      "sourcePosition": "project:///../../../../../../../../github.com/pulumi/pulumi-yaml@v1.25.0/pkg/server/server.go#317"
                  },
                  {
                      "urn": "urn:pulumi:dev::failed::pulumi:providers:localfile::default",
                      "custom": true,
                      "id": "857d2662-d35f-45ff-bbfd-9fa2411dbb5f",
                      "type": "pulumi:providers:localfile",
                      "created": "2026-12-31T12:31:45.458138362Z",
                      "modified": "2026-12-31T12:31:45.458138362Z"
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
                      "provider": "urn:pulumi:dev::failed::pulumi:providers:localfile::default::857d2662-d35f-45ff-bbfd-9fa2411dbb5f",
                      "propertyDependencies": {
                          "content": [],
                          "path": []
                      },
                      "created": "2026-12-31T12:31:45.47772442Z",
                      "modified": "2026-12-31T12:31:45.47772442Z",
                      "sourcePosition": "project:///../../../../../../../../github.com/pulumi/pulumi-yaml@v1.25.0/pkg/pulumiyaml/run.go#1391"
                  }
              ]
          }
      }
  }
state/.pulumi/stacks/failed/dev.json.attrs: |
  {"user.cache_control":"","user.content_disposition":"","user.content_encoding":"","user.content_language":"","user.content_type":"text/plain; charset=utf-8","user.metadata":null,"md5":"kkn5VchK5GPDRm+IZm/TzA=="}
state/.pulumi/stacks/git/dev.json: |
  {
      "version": 3,
      "checkpoint": {
          "stack": "organization/git/dev",
          "latest": {
              "manifest": {
                  "time": "2026-12-31T12:30:43.373927246Z",
                  "magic": "afd36b0bf37689d2abff9739eedb9f7d38ce3975d9fb50727bb48b32cf911bd3",
                  "version": "3.125.0"
              },
              "secrets_providers": {
                  "type": "passphrase",
                  "state": {
                      "salt": "v1:q1Tqf3aKcEc=:v1:blL16XEVO9QS7+NX:PBkyvK4OL6Z90zQSU9dTKiicBmpzeA=="
                  }
              },
              "resources": [
                  {
                      "urn": "urn:pulumi:dev::git::pulumi:pulumi:Stack::git-dev",
                      "custom": false,
                      "type": "pulumi:pulumi:Stack",
                      "outputs": {
                          "password": {
                              "4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270",
                              "ciphertext": "v1:fJqWIOkXj9bioybE:r2sgSSjxKPtjEVFrC1b/mt6Wk4ckfCUXSo6cAxBgcWmoOTOoog=="
                          },
                          "size": 3
                      },
                      "created": "2026-12-31T12:30:42.773341303Z",
                      "modified": "2026-12-31T12:30:42.773341303Z",
                      "sourcePosition": "project:///../../../../../../../../../github.com/pulumi/pulumi-yaml@v1.25.0/pkg/server/server.go#317"
                  },
                  {
                      "urn": "urn:pulumi:dev::git::pulumi:providers:localfile::default",
                      "custom": true,
                      "id": "0ee0c4c3-e921-4622-9554-f405ed1b5ed1",
                      "type": "pulumi:providers:localfile",
                      "created": "2026-12-31T12:30:43.340376987Z",
                      "modified": "2026-12-31T12:30:43.340376987Z"
                  },
                  {
                      "urn": "urn:pulumi:dev::git::localfile:index:File::file",
                      "custom": true,
                      "id": "<folder>/git",
                      "type": "localfile:index:File",
                      "inputs": {
                          "content": "one",
                          "path": "<folder>/git"
                      },
                      "outputs": {
                          "content": "one",
                          "path": "<folder>/git",
                          "size": 3
                      },
                      "parent": "urn:pulumi:dev::git::pulumi:pulumi:Stack::git-dev",
                      "provider": "urn:pulumi:dev::git::pulumi:providers:localfile::default::0ee0c4c3-e921-4622-9554-f405ed1b5ed1",
                      "propertyDependencies": {
                          "content": [],
                          "path": []
                      },
                      "created": "2026-12-31T12:30:43.362425096Z",
                      "modified": "2026-12-31T12:30:43.362425096Z",
                      "sourcePosition": "project:///../../../../../../../../../github.com/pulumi/pulumi-yaml@v1.25.0/pkg/pulumiyaml/run.go#1391"
                  }
              ]
          }
      }
  }
state/.pulumi/stacks/git/dev.json.attrs: |
  {"user.cache_control":"","user.content_disposition":"","user.content_encoding":"","user.content_language":"","user.content_type":"text/plain; charset=utf-8","user.metadata":null,"md5":"h8a/hP1kenHIvhsEiQs7NQ=="}
state/.pulumi/stacks/mid-run/dev.json: |
  {
      "version": 3,
      "checkpoint": {
          "stack": "organization/mid-run/dev",
          "latest": {
              "manifest": {
                  "time": "2026-12-31T12:31:40.317100701Z",
                  "magic": "afd36b0bf37689d2abff9739eedb9f7d38ce3975d9fb50727bb48b32cf911bd3",
                  "version": "3.125.0"
              },
              "secrets_providers": {
                  "type": "passphrase",
                  "state": {
                      "salt": "v1:/u9o93sbn1Q=:v1:PiiQl00IKkWx+tnP:K/8TB8m83yZKRQ/a3LCnLLt6ll9OVA=="
                  }
              },
              "resources": [
                  {
                      "urn": "urn:pulumi:dev::mid-run::pulumi:pulumi:Stack::mid-run-dev",
                      "custom": false,
                      "type": "pulumi:pulumi:Stack",
                      "created": "2026-12-31T12:31:39.803863714Z",
                      "modified": "2026-12-31T12:31:39.803863714Z",
                      "sourcePosition": "project:///../../../../../../../../github.com/pulumi/pulumi-yaml@v1.25.0/pkg/server/server.go#317"
                  },
                  {
                      "urn": "urn:pulumi:dev::mid-run::pulumi:providers:localfile::default",
                      "custom": true,
                      "id": "6f0f9001-388b-4832-82fa-d06c7e13de0f",
                      "type": "pulumi:providers:localfile",
                      "created": "2026-12-31T12:31:40.289067044Z",
                      "modified": "2026-12-31T12:31:40.289067044Z"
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
                      "provider": "urn:pulumi:dev::mid-run::pulumi:providers:localfile::default::6f0f9001-388b-4832-82fa-d06c7e13de0f",
                      "propertyDependencies": {
                          "content": [],
                          "path": []
                      },
                      "created": "2026-12-31T12:31:40.310106964Z",
                      "modified": "2026-12-31T12:31:40.310106964Z",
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
                          "provider": "urn:pulumi:dev::mid-run::pulumi:providers:localfile::default::6f0f9001-388b-4832-82fa-d06c7e13de0f",
                          "sourcePosition": "project:///../../../../../../../../github.com/pulumi/pulumi-yaml@v1.25.0/pkg/pulumiyaml/run.go#1789"
                      },
                      "type": "reading"
                  }
              ]
          }
      }
  }
state/.pulumi/stacks/mid-run/dev.json.attrs: |
  {"user.cache_control":"","user.content_disposition":"","user.content_encoding":"","user.content_language":"","user.content_type":"text/plain; charset=utf-8","user.metadata":null,"md5":"WMoJDzl4JHBC4jPV6WQKrg=="}
state/.pulumi/stacks/reader/dev.json: |
  {
      "version": 3,
      "checkpoint": {
          "stack": "organization/reader/dev",
          "latest": {
              "manifest": {
                  "time": "2026-12-31T12:30:49.768615085Z",
                  "magic": "afd36b0bf37689d2abff9739eedb9f7d38ce3975d9fb50727bb48b32cf911bd3",
                  "version": "3.125.0"
              },
              "secrets_providers": {
                  "type": "passphrase",
                  "state": {
                      "salt": "v1:LJNojcQ0eb4=:v1:7LWtzsNbod3877eJ:rZUo/03W0q62gvSEz038U0vgSlbGEQ=="
                  }
              },
              "resources": [
                  {
                      "urn": "urn:pulumi:dev::reader::pulumi:pulumi:Stack::reader-dev",
                      "custom": false,
                      "type": "pulumi:pulumi:Stack",
                      "outputs": {
                          "password": {
                              "4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270",
                              "ciphertext": "v1:d4MZDmem1vhO4mVY:GNk2k92IU2toZ6kZMFRYV88sIF5D4d8s4QZCzQVWRPlnyoDa+Q=="
                          },
                          "size": 3
                      },
                      "created": "2026-12-31T12:30:49.054158051Z",
                      "modified": "2026-12-31T12:30:49.054158051Z",
                      "sourcePosition": "project:///../../../../../../../../github.com/pulumi/pulumi-yaml@v1.25.0/pkg/server/server.go#317"
                  },
                  {
                      "urn": "urn:pulumi:dev::reader::pulumi:providers:localfile::default",
                      "custom": true,
                      "id": "7975357f-624d-40a8-a50c-0cbc22c229a0",
                      "type": "pulumi:providers:localfile",
                      "created": "2026-12-31T12:30:49.739373225Z",
                      "modified": "2026-12-31T12:30:49.739373225Z"
                  },
                  {
                      "urn": "urn:pulumi:dev::reader::localfile:index:File::file",
                      "custom": true,
                      "id": "<folder>/reader",
                      "type": "localfile:index:File",
                      "inputs": {
                          "content": "one",
                          "path": "<folder>/reader"
                      },
                      "outputs": {
                          "content": "one",
                          "path": "<folder>/reader",
                          "size": 3
                      },
                      "parent": "urn:pulumi:dev::reader::pulumi:pulumi:Stack::reader-dev",
                      "provider": "urn:pulumi:dev::reader::pulumi:providers:localfile::default::7975357f-624d-40a8-a50c-0cbc22c229a0",
                      "propertyDependencies": {
                          "content": [],
                          "path": []
                      },
                      "created": "2026-12-31T12:30:49.759842207Z",
                      "modified": "2026-12-31T12:30:49.759842207Z",
                      "sourcePosition": "project:///../../../../../../../../github.com/pulumi/pulumi-yaml@v1.25.0/pkg/pulumiyaml/run.go#1391"
                  }
              ]
          }
      }
  }
state/.pulumi/stacks/reader/dev.json.attrs: |
  {"user.cache_control":"","user.content_disposition":"","user.content_encoding":"","user.content_language":"","user.content_type":"text/plain; charset=utf-8","user.metadata":null,"md5":"UF0E+JIX7tBiAC1zKRcS6A=="}
state/.pulumi/stacks/settled/dev.json: |
  {
      "version": 3,
      "checkpoint": {
          "stack": "organization/settled/dev",
          "latest": {
              "manifest": {
                  "time": "2026-12-31T12:30:14.72423934Z",
                  "magic": "afd36b0bf37689d2abff9739eedb9f7d38ce3975d9fb50727bb48b32cf911bd3",
                  "version": "3.125.0"
              },
              "secrets_providers": {
                  "type": "passphrase",
                  "state": {
                      "salt": "v1:rZmkyGDYX7c=:v1:/7lJt8LTkweWK+Ll:QYd+R7LfJnyPxDMkPU2QP0dtcjwNSg=="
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
                              "ciphertext": "v1:sTWh5SwQeFnkYK97:V4tvERnkx1DaR9MmSkSwXxRJWb+YQ/SA2DHwCbjqyiNsbCNHrA=="
                          },
                          "size": 3
                      },
                      "created": "2026-12-31T12:30:03.690830878Z",
                      "modified": "2026-12-31T12:30:03.690830878Z",
                      "sourcePosition": "project:///../../../../../../../../github.com/pulumi/pulumi-yaml@v1.25.0/pkg/server/server.go#317"
                  },
                  {
                      "urn": "urn:pulumi:dev::settled::pulumi:providers:localfile::default",
                      "custom": true,
                      "id": "beb53d35-6d2d-479e-9c8d-b182d6cc4df5",
                      "type": "pulumi:providers:localfile",
                      "created": "2026-12-31T12:30:05.853151998Z",
                      "modified": "2026-12-31T12:30:05.853151998Z"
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
                      "provider": "urn:pulumi:dev::settled::pulumi:providers:localfile::default::beb53d35-6d2d-479e-9c8d-b182d6cc4df5",
                      "propertyDependencies": {
                          "content": [],
                          "path": []
                      },
                      "created": "2026-12-31T12:30:05.875565191Z",
                      "modified": "2026-12-31T12:30:10.192626384Z",
                      "sourcePosition": "project:///../../../../../../../../github.com/pulumi/pulumi-yaml@v1.25.0/pkg/pulumiyaml/run.go#1391"
                  }
              ]
          }
      }
  }
state/.pulumi/stacks/settled/dev.json.attrs: |
  {"user.cache_control":"","user.content_disposition":"","user.content_encoding":"","user.content_language":"","user.content_type":"text/plain; charset=utf-8","user.metadata":null,"md5":"WooH2b/V6aV6sNLg/7tBoA=="}
state/.pulumi/stacks/stalled/dev.json: |
  {
      "version": 3,
      "checkpoint": {
          "stack": "organization/stalled/dev",
          "latest": {
              "manifest": {
                  "time": "2026-12-31T12:30:06.146216799Z",
                  "magic": "afd36b0bf37689d2abff9739eedb9f7d38ce3975d9fb50727bb48b32cf911bd3",
                  "version": "3.125.0"
              },
              "secrets_providers": {
                  "type": "passphrase",
                  "state": {
                      "salt": "v1:utAOwLD3JxY=:v1:TZissBKb/v3X3asG:uUfHn9ALJOPK+5lVlYSZzz08lDTlYg=="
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
                              "ciphertext": "v1:rtVifVnF3hIrTWCv:SC0RZi230nYZq+TcgQiCbUI24ebpT0MT8n1Rt80w7B8xppHieA=="
                          },
                          "size": 3
                      },
                      "created": "2026-12-31T12:30:03.696506918Z",
                      "modified": "2026-12-31T12:30:03.696506918Z",
                      "sourcePosition": "project:///../../../../../../../../github.com/pulumi/pulumi-yaml@v1.25.0/pkg/server/server.go#317"
                  },
                  {
                      "urn": "urn:pulumi:dev::stalled::pulumi:providers:localfile::default",
                      "custom": true,
                      "id": "9f64c4fc-ec1f-4307-a29e-7c7fda66b31c",
                      "type": "pulumi:providers:localfile",
                      "created": "2026-12-31T12:30:05.835762544Z",
                      "modified": "2026-12-31T12:30:05.835762544Z"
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
                      "provider": "urn:pulumi:dev::stalled::pulumi:providers:localfile::default::9f64c4fc-ec1f-4307-a29e-7c7fda66b31c",
                      "propertyDependencies": {
                          "content": [],
                          "path": []
                      },
                      "created": "2026-12-31T12:30:05.856505619Z",
                      "modified": "2026-12-31T12:30:05.856505619Z",
                      "sourcePosition": "project:///../../../../../../../../github.com/pulumi/pulumi-yaml@v1.25.0/pkg/pulumiyaml/run.go#1391"
                  }
              ]
          }
      }
  }
state/.pulumi/stacks/stalled/dev.json.attrs: |
  {"user.cache_control":"","user.content_disposition":"","user.content_encoding":"","user.content_language":"","user.content_type":"text/plain; charset=utf-8","user.metadata":null,"md5":"GidvFdGW7/xeXLpEdCrlTw=="}
state/.pulumi/stacks/suspended/dev.json: |
  {
      "version": 3,
      "checkpoint": {
          "stack": "organization/suspended/dev",
          "latest": {
              "manifest": {
                  "time": "2026-12-31T12:30:06.53263604Z",
                  "magic": "afd36b0bf37689d2abff9739eedb9f7d38ce3975d9fb50727bb48b32cf911bd3",
                  "version": "3.125.0"
              },
              "secrets_providers": {
                  "type": "passphrase",
                  "state": {
                      "salt": "v1:7pO+epZwrtA=:v1:eS/uZrWeXu0Jv4Ya:1hqrvzfm3NyqR0sDzilBtAno/2laQQ=="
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
                              "ciphertext": "v1:UChvbsAg5pnP3KKN:8iyXLS/Ag3YSSxNdyE/3igAkldLw495eOJbGZoMvmEeRwj+Fmg=="
                          },
                          "size": 3
                      },
                      "created": "2026-12-31T12:30:03.756387043Z",
                      "modified": "2026-12-31T12:30:03.756387043Z",
                      "sourcePosition": "project:///../../../../../../../../github.com/pulumi/pulumi-yaml@v1.25.0/pkg/server/server.go#317"
                  },
                  {
                      "urn": "urn:pulumi:dev::suspended::pulumi:providers:localfile::default",
                      "custom": true,
                      "id": "634964c3-430c-4f67-89ef-2fcca0d58ad0",
                      "type": "pulumi:providers:localfile",
                      "created": "2026-12-31T12:30:06.188762823Z",
                      "modified": "2026-12-31T12:30:06.188762823Z"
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
                      "provider": "urn:pulumi:dev::suspended::pulumi:providers:localfile::default::634964c3-430c-4f67-89ef-2fcca0d58ad0",
                      "propertyDependencies": {
                          "content": [],
                          "path": []
                      },
                      "created": "2026-12-31T12:30:06.209378068Z",
                      "modified": "2026-12-31T12:30:06.209378068Z",
                      "sourcePosition": "project:///../../../../../../../../github.com/pulumi/pulumi-yaml@v1.25.0/pkg/pulumiyaml/run.go#1391"
                  }
              ]
          }
      }
  }
state/.pulumi/stacks/suspended/dev.json.attrs: |
  {"user.cache_control":"","user.content_disposition":"","user.content_encoding":"","user.content_language":"","user.content_type":"text/plain; charset=utf-8","user.metadata":null,"md5":"DbM30Wj4f23yj0Tdy8AiQA=="}
state/.pulumi/stacks/waiting/dev.json: |
  {
      "version": 3,
      "checkpoint": {
          "stack": "organization/waiting/dev",
          "latest": {
              "manifest": {
                  "time": "2026-12-31T12:30:31.972616779Z",
                  "magic": "afd36b0bf37689d2abff9739eedb9f7d38ce3975d9fb50727bb48b32cf911bd3",
                  "version": "3.125.0"
              },
              "secrets_providers": {
                  "type": "passphrase",
                  "state": {
                      "salt": "v1:SeiwP49MCyQ=:v1:g1MYuIRZ9YqWLSeU:ACQujYhWQPRTGWLG1Yo5ScjDj7zScA=="
                  }
              },
              "resources": [
                  {
                      "urn": "urn:pulumi:dev::waiting::pulumi:pulumi:Stack::waiting-dev",
                      "custom": false,
                      "type": "pulumi:pulumi:Stack",
                      "outputs": {
                          "password": {
                              "4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270",
                              "ciphertext": "v1:Exo7dv6ZN0gc1dJO:nSdLDCZOYa5u5wWVnVV0JnnSm12dGPr1NPHsmVGzVhd4f6Mbzw=="
                          },
                          "size": 3
                      },
                      "created": "2026-12-31T12:30:31.353863715Z",
                      "modified": "2026-12-31T12:30:31.353863715Z",
                      "sourcePosition": "project:///../../../../../../../../github.com/pulumi/pulumi-yaml@v1.25.0/pkg/server/server.go#317"
                  },
                  {
                      "urn": "urn:pulumi:dev::waiting::pulumi:providers:localfile::default",
                      "custom": true,
                      "id": "3e108539-e6c3-40e8-b068-2f3d17ef933a",
                      "type": "pulumi:providers:localfile",
                      "created": "2026-12-31T12:30:31.936373898Z",
                      "modified": "2026-12-31T12:30:31.936373898Z"
                  },
                  {
                      "urn": "urn:pulumi:dev::waiting::localfile:index:File::file",
                      "custom": true,
                      "id": "<folder>/waiting",
                      "type": "localfile:index:File",
                      "inputs": {
                          "content": "one",
                          "path": "<folder>/waiting"
                      },
                      "outputs": {
                          "content": "one",
                          "path": "<folder>/waiting",
                          "size": 3
                      },
                      "parent": "urn:pulumi:dev::waiting::pulumi:pulumi:Stack::waiting-dev",
                      "provider": "urn:pulumi:dev::waiting::pulumi:providers:localfile::default::3e108539-e6c3-40e8-b068-2f3d17ef933a",
                      "propertyDependencies": {
                          "content": [],
                          "path": []
                      },
                      "created": "2026-12-31T12:30:31.960458952Z",
                      "modified": "2026-12-31T12:30:31.960458952Z",
                      "sourcePosition": "project:///../../../../../../../../github.com/pulumi/pulumi-yaml@v1.25.0/pkg/pulumiyaml/run.go#1391"
                  }
              ]
          }
      }
  }
state/.pulumi/stacks/waiting/dev.json.attrs: |
  {"user.cache_control":"","user.content_disposition":"","user.content_encoding":"","user.content_language":"","user.content_type":"text/plain; charset=utf-8","user.metadata":null,"md5":"bpBiX1b2nj98I8vVRjkkuQ=="}
suspended: one
waiting: one
