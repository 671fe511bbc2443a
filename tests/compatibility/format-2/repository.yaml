# Written by tests/compatibility/capture.py. Do not edit.
|
  blob
  mark :1
  data 295
  {"name": "git", "runtime": "yaml", "config": {"folder": {"type": "string"}}, "resources": {"file": {"type": "localfile:index:File", "properties": {"path": "${folder}/git", "content": "one"}, "options": {}}}, "outputs": {"size": "${file.size}", "password": {"fn::secret": "not-a-real-password"}}}
  reset refs/heads/main
  commit refs/heads/main
  mark :2
  author test <a@example.com> 1798720237 +0000
  committer test <a@example.com> 1798720237 +0000
  data 16
  commit-15178bd6
  M 100644 :1 infra/Pulumi.yaml

  blob
  mark :3
  data 33
  This file is outside the project.
  commit refs/heads/main
  mark :4
  author test <a@example.com> 1798720250 +0000
  committer test <a@example.com> 1798720250 +0000
  data 16
  commit-317b110a
  from :2
  M 100644 :3 README.md
