# Written by tests/compatibility/capture.py. Do not edit.
- apiVersion: pulumi.com/v1
  kind: Program
  metadata:
    creationTimestamp: '2026-12-31T12:29:52Z'
    generation: 1
    name: deleting
    namespace: <namespace>
    uid: d5aca2d5-642b-41ec-9862-5430917d23e3
  program:
    config:
      folder:
        type: string
    outputs:
      password:
        fn::secret: not-a-real-password
      size: ${file.size}
    resources:
      file:
        options: {}
        properties:
          content: one
          path: ${folder}/deleting
        type: localfile:index:File
  status:
    artifact:
      digest: sha256:bac0a1d8626611243b1332c34b454e1f17c165a5081b37473b96a0047a091b3c
      lastUpdateTime: '2026-12-31T12:29:52Z'
      path: programs/<namespace>/deleting/bac0a1d8626611243b1332c34b454e1f17c165a5081b37473b96a0047a091b3c.tar.gz
      revision: 1@sha256:8857c0b5813923aa5ff81ae4088789390b3ef720f2453dd27315366743679664
      size: 253
      url: <file-server>/programs/<namespace>/deleting/bac0a1d8626611243b1332c34b454e1f17c165a5081b37473b96a0047a091b3c.tar.gz
    conditions:
    - lastTransitionTime: '2026-12-31T12:29:52Z'
      message: serving revision 1@sha256:8857c0b58139
      observedGeneration: 1
      reason: Succeeded
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-31T12:29:52Z'
      message: serving revision 1@sha256:8857c0b58139
      observedGeneration: 1
      reason: Succeeded
      status: 'True'
      type: ArtifactInStorage
    observedGeneration: 1
- apiVersion: pulumi.com/v1
  kind: Program
  metadata:
    creationTimestamp: '2026-12-31T12:30:15Z'
    generation: 1
    name: drifted
    namespace: <namespace>
    uid: 55ec0bfd-fedb-4bf9-bd9e-f38593f5b9d0
  program:
    config:
      folder:
        type: string
    outputs:
      password:
        fn::secret: not-a-real-password
      size: ${file.size}
    resources:
      file:
        options: {}
        properties:
          content: one
          path: ${folder}/drifted
        type: localfile:index:File
  status:
    artifact:
      digest: sha256:60e51eb97272259155c402f793f3ef49776debf2a98d90b915466e631e72079a
      lastUpdateTime: '2026-12-31T12:30:15Z'
      path: programs/<namespace>/drifted/60e51eb97272259155c402f793f3ef49776debf2a98d90b915466e631e72079a.tar.gz
      revision: 1@sha256:bdaac07440695bfd48f3ea8fdb8754c5e3d57514f8da5f309b30183b3fd198e5
      size: 253
      url: <file-server>/programs/<namespace>/drifted/60e51eb97272259155c402f793f3ef49776debf2a98d90b915466e631e72079a.tar.gz
    conditions:
    - lastTransitionTime: '2026-12-31T12:30:15Z'
      message: serving revision 1@sha256:bdaac0744069
      observedGeneration: 1
      reason: Succeeded
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-31T12:30:15Z'
      message: serving revision 1@sha256:bdaac0744069
      observedGeneration: 1
      reason: Succeeded
      status: 'True'
      type: ArtifactInStorage
    observedGeneration: 1
- apiVersion: pulumi.com/v1
  kind: Program
  metadata:
    creationTimestamp: '2026-12-31T12:31:40Z'
    generation: 1
    name: failed
    namespace: <namespace>
    uid: 371d05e1-051a-46e1-85f3-f21165593514
  program:
    config:
      folder:
        type: string
    outputs:
      password:
        fn::secret: not-a-real-password
      size: ${file.size}
    resources:
      blocked:
        options: {}
        properties:
          content: ${file.content}
          path: ${folder}/blocked
        type: localfile:index:File
      file:
        options: {}
        properties:
          content: one
          path: ${folder}/failed
        type: localfile:index:File
  status:
    artifact:
      digest: sha256:0ec1134976054e9774c4dc650619a601b5ae6b8d517325c0c2ab168f717fc851
      lastUpdateTime: '2026-12-31T12:31:40Z'
      path: programs/<namespace>/failed/0ec1134976054e9774c4dc650619a601b5ae6b8d517325c0c2ab168f717fc851.tar.gz
      revision: 1@sha256:55263d0b03a7c3cf74d2c1d24b92f20cdbb46e60d3ffb78f302fc85c17bb34ba
      size: 275
      url: <file-server>/programs/<namespace>/failed/0ec1134976054e9774c4dc650619a601b5ae6b8d517325c0c2ab168f717fc851.tar.gz
    conditions:
    - lastTransitionTime: '2026-12-31T12:31:40Z'
      message: serving revision 1@sha256:55263d0b03a7
      observedGeneration: 1
      reason: Succeeded
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-31T12:31:40Z'
      message: serving revision 1@sha256:55263d0b03a7
      observedGeneration: 1
      reason: Succeeded
      status: 'True'
      type: ArtifactInStorage
    observedGeneration: 1
- apiVersion: pulumi.com/v1
  kind: Program
  metadata:
    creationTimestamp: '2026-12-31T12:30:11Z'
    generation: 1
    name: invalid
    namespace: <namespace>
    uid: e05771f8-0ed8-4eee-8d33-99fd8956d369
  program:
    resorces: {}
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T12:30:11Z'
      message: 'unknown key "resorces" in program: did you mean "resources"?'
      observedGeneration: 1
      reason: InvalidProgram
      status: 'False'
      type: Ready
    - lastTransitionTime: '2026-12-31T12:30:11Z'
      message: 'unknown key "resorces" in program: did you mean "resources"?'
      observedGeneration: 1
      reason: InvalidProgram
      status: 'True'
      type: Stalled
    observedGeneration: 1
- apiVersion: pulumi.com/v1
  kind: Program
  metadata:
    creationTimestamp: '2026-12-31T12:31:36Z'
    generation: 1
    name: mid-run
    namespace: <namespace>
    uid: 672c9f0e-71c3-4577-8c16-73361d8ebd84
  program:
    config:
      folder:
        type: string
    outputs:
      password:
        fn::secret: not-a-real-password
      size: ${file.size}
    resources:
      file:
        options: {}
        properties:
          content: one
          path: ${folder}/mid-run
        type: localfile:index:File
      gate:
        get:
          id: ${folder}/${file.content}
        type: localfile:index:File
  status:
    artifact:
      digest: sha256:2b9f18037ac43e4fa24a22fef3613c8af0b9cdc6f5138c533cf4588c693b5762
      lastUpdateTime: '2026-12-31T12:31:36Z'
      path: programs/<namespace>/mid-run/2b9f18037ac43e4fa24a22fef3613c8af0b9cdc6f5138c533cf4588c693b5762.tar.gz
      revision: 1@sha256:81ad9fb97604178abd348b2a24bda717cbeeb8008ecaf7ceb47f17ca9c3c8fc1
      size: 274
      url: <file-server>/programs/<namespace>/mid-run/2b9f18037ac43e4fa24a22fef3613c8af0b9cdc6f5138c533cf4588c693b5762.tar.gz
    conditions:
    - lastTransitionTime: '2026-12-31T12:31:36Z'
      message: serving revision 1@sha256:81ad9fb97604
      observedGeneration: 1
      reason: Succeeded
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-31T12:31:36Z'
      message: serving revision 1@sha256:81ad9fb97604
      observedGeneration: 1
      reason: Succeeded
      status: 'True'
      type: ArtifactInStorage
    observedGeneration: 1
- apiVersion: pulumi.com/v1
  kind: Program
  metadata:
    creationTimestamp: '2026-12-31T12:30:37Z'
    generation: 1
    name: reader
    namespace: <namespace>
    uid: 7f4c12a7-979b-40db-905c-3ef2d370e590
  program:
    config:
      folder:
        type: string
    outputs:
      password:
        fn::secret: not-a-real-password
      size: ${file.size}
    resources:
      file:
        options: {}
        properties:
          content: one
          path: ${folder}/reader
        type: localfile:index:File
  status:
    artifact:
      digest: sha256:158134b834e894b63552b163d978dde3f0042d8d09fda883603f79d3f7c75298
      lastUpdateTime: '2026-12-31T12:30:37Z'
      path: programs/<namespace>/reader/158134b834e894b63552b163d978dde3f0042d8d09fda883603f79d3f7c75298.tar.gz
      revision: 1@sha256:de843a78c8b0db1b237953830a30af1f0c6016e7570a28f35f56d50d56765675
      size: 253
      url: <file-server>/programs/<namespace>/reader/158134b834e894b63552b163d978dde3f0042d8d09fda883603f79d3f7c75298.tar.gz
    conditions:
    - lastTransitionTime: '2026-12-31T12:30:37Z'
      message: serving revision 1@sha256:de843a78c8b0
      observedGeneration: 1
      reason: Succeeded
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-31T12:30:37Z'
      message: serving revision 1@sha256:de843a78c8b0
      observedGeneration: 1
      reason: Succeeded
      status: 'True'
      type: ArtifactInStorage
    observedGeneration: 1
- apiVersion: pulumi.com/v1
  kind: Program
  metadata:
    creationTimestamp: '2026-12-31T12:29:52Z'
    generation: 2
    name: settled
    namespace: <namespace>
    uid: 54991947-a2de-4258-9bbd-6d7ecdccd1ed
  program:
    config:
      folder:
        type: string
    outputs:
      password:
        fn::secret: not-a-real-password
      size: ${file.size}
    resources:
      file:
        options: {}
        properties:
          content: two
          path: ${folder}/settled
        type: localfile:index:File
  status:
    artifact:
      digest: sha256:c6c52e420fd632d09046daf718d5cac25c997d764f3a51312d020dfee77ce308
      lastUpdateTime: '2026-12-31T12:30:08Z'
      path: programs/<namespace>/settled/c6c52e420fd632d09046daf718d5cac25c997d764f3a51312d020dfee77ce308.tar.gz
      revision: 2@sha256:d78bb87fdba745b2eab305e9881bafd20451e9fa0c984e0c77d252e376f2fd15
      size: 253
      url: <file-server>/programs/<namespace>/settled/c6c52e420fd632d09046daf718d5cac25c997d764f3a51312d020dfee77ce308.tar.gz
    conditions:
    - lastTransitionTime: '2026-12-31T12:29:52Z'
      message: serving revision 2@sha256:d78bb87fdba7
      observedGeneration: 2
      reason: Succeeded
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-31T12:29:52Z'
      message: serving revision 2@sha256:d78bb87fdba7
      observedGeneration: 2
      reason: Succeeded
      status: 'True'
      type: ArtifactInStorage
    observedGeneration: 2
- apiVersion: pulumi.com/v1
  kind: Program
  metadata:
    creationTimestamp: '2026-12-31T12:29:52Z'
    generation: 1
    name: stalled
    namespace: <namespace>
    uid: a05b114a-161b-4b89-a5a0-5365cbc5b7eb
  program:
    config:
      folder:
        type: string
    outputs:
      password:
        fn::secret: not-a-real-password
      size: ${file.size}
    resources:
      file:
        options: {}
        properties:
          content: one
          path: ${folder}/stalled
        type: localfile:index:File
  status:
    artifact:
      digest: sha256:cf4ef60ff9f38f51e84202f04301049af986b06649c33b7259ed1d59110b3e70
      lastUpdateTime: '2026-12-31T12:29:52Z'
      path: programs/<namespace>/stalled/cf4ef60ff9f38f51e84202f04301049af986b06649c33b7259ed1d59110b3e70.tar.gz
      revision: 1@sha256:3d4e558404385517c4956c4524491a37aa3c1a1923075e9b305ab8a87163a018
      size: 252
      url: <file-server>/programs/<namespace>/stalled/cf4ef60ff9f38f51e84202f04301049af986b06649c33b7259ed1d59110b3e70.tar.gz
    conditions:
    - lastTransitionTime: '2026-12-31T12:29:52Z'
      message: serving revision 1@sha256:3d4e55840438
      observedGeneration: 1
      reason: Succeeded
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-31T12:29:52Z'
      message: serving revision 1@sha256:3d4e55840438
      observedGeneration: 1
      reason: Succeeded
      status: 'True'
      type: ArtifactInStorage
    observedGeneration: 1
- apiVersion: pulumi.com/v1
  kind: Program
  metadata:
    creationTimestamp: '2026-12-31T12:29:52Z'
    generation: 1
    name: suspended
    namespace: <namespace>
    uid: c6d75876-5885-467a-8d98-3904c0532e53
  program:
    config:
      folder:
        type: string
    outputs:
      password:
        fn::secret: not-a-real-password
      size: ${file.size}
    resources:
      file:
        options: {}
        properties:
          content: one
          path: ${folder}/suspended
        type: localfile:index:File
  status:
    artifact:
      digest: sha256:b82d1a0ff4d6ab8c6137718d44bc8cfdc4a483f4341cc530370b5330e30370d1
      lastUpdateTime: '2026-12-31T12:29:52Z'
      path: programs/<namespace>/suspended/b82d1a0ff4d6ab8c6137718d44bc8cfdc4a483f4341cc530370b5330e30370d1.tar.gz
      revision: 1@sha256:7c37a67d0c50569a9091fd2d3eb21e3a8219031e7007791edcf56fc7a98ba94b
      size: 254
      url: <file-server>/programs/<namespace>/suspended/b82d1a0ff4d6ab8c6137718d44bc8cfdc4a483f4341cc530370b5330e30370d1.tar.gz
    conditions:
    - lastTransitionTime: '2026-12-31T12:29:52Z'
      message: serving revision 1@sha256:7c37a67d0c50
      observedGeneration: 1
      reason: Succeeded
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-31T12:29:52Z'
      message: serving revision 1@sha256:7c37a67d0c50
      observedGeneration: 1
      reason: Succeeded
      status: 'True'
      type: ArtifactInStorage
    observedGeneration: 1
- apiVersion: pulumi.com/v1
  kind: Program
  metadata:
    creationTimestamp: '2026-12-31T12:30:15Z'
    generation: 2
    name: waiting
    namespace: <namespace>
    uid: dc9f3551-93ba-4e75-87dc-93389286e760
  program:
    config:
      folder:
        type: string
    outputs:
      password:
        fn::secret: not-a-real-password
      size: ${file.size}
    resources:
      file:
        options: {}
        properties:
          content: two
          path: ${folder}/waiting
        type: localfile:index:File
  status:
    artifact:
      digest: sha256:3bd71b81f16b4290d394fdbef21cf0455b9807976146a2a3d26c05cb363c12b4
      lastUpdateTime: '2026-12-31T12:30:33Z'
      path: programs/<namespace>/waiting/3bd71b81f16b4290d394fdbef21cf0455b9807976146a2a3d26c05cb363c12b4.tar.gz
      revision: 2@sha256:a568c143fbec3065c11458488dade5d7d64eb1ede3e11474bbb987c6035a233f
      size: 252
      url: <file-server>/programs/<namespace>/waiting/3bd71b81f16b4290d394fdbef21cf0455b9807976146a2a3d26c05cb363c12b4.tar.gz
    conditions:
    - lastTransitionTime: '2026-12-31T12:30:15Z'
      message: serving revision 2@sha256:a568c143fbec
      observedGeneration: 2
      reason: Succeeded
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-31T12:30:15Z'
      message: serving revision 2@sha256:a568c143fbec
      observedGeneration: 2
      reason: Succeeded
      status: 'True'
      type: ArtifactInStorage
    observedGeneration: 2
- apiVersion: pulumi.com/v1
  kind: Stack
  metadata:
    creationTimestamp: '2026-12-31T12:29:52Z'
    deletionGracePeriodSeconds: 0
    deletionTimestamp: '2026-12-31T12:31:46Z'
    finalizers:
    - finalizer.stack.pulumi.com
    generation: 2
    name: deleting
    namespace: <namespace>
    uid: 97d1120a-4640-4fb3-97db-b8fa1d97cb68
  spec:
    backend: file://<folder>/state
    config:
      folder: <folder>
    destroyOnFinalize: true
    envRefs:
      PULUMI_CONFIG_PASSPHRASE:
        literal:
          value: example
        type: Literal
    programRef:
      name: deleting
    stack: dev
    workspaceReclaimPolicy: Delete
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T12:31:46Z'
      message: starting pod deleting-workspace-4f7a81a9ba
      observedGeneration: 2
      reason: NotReadyInProgress
      status: 'False'
      type: Ready
    - lastTransitionTime: '2026-12-31T12:31:46Z'
      message: starting pod deleting-workspace-4f7a81a9ba
      observedGeneration: 2
      reason: StackProcessing
      status: 'True'
      type: Reconciling
    deployedBy: 97d1120a-4640-4fb3-97db-b8fa1d97cb68
    deployedSource:
      digest: sha256:bac0a1d8626611243b1332c34b454e1f17c165a5081b37473b96a0047a091b3c
      revision: 1@sha256:8857c0b5813923aa5ff81ae4088789390b3ef720f2453dd27315366743679664
      url: <file-server>/programs/<namespace>/deleting/bac0a1d8626611243b1332c34b454e1f17c165a5081b37473b96a0047a091b3c.tar.gz
    history:
    - changes:
        create: 2
      commit: 1@sha256:8857c0b5813923aa5ff81ae4088789390b3ef720f2453dd27315366743679664
      endTime: '2026-12-31T12:30:07Z'
      name: up-eb187d709802
      startTime: '2026-12-31T12:30:02Z'
      state: succeeded
      type: up
    identity:
      backend: file://<folder>/state
      backendDigest: <backend-digest>
      locationDigest: <location-digest>
      project: deleting
      runtime: yaml
      stack: dev
    lastUpdate:
      failures: 0
      generation: 1
      lastAttemptedCommit: 1@sha256:8857c0b5813923aa5ff81ae4088789390b3ef720f2453dd27315366743679664
      lastResyncTime: '2026-12-31T12:30:07Z'
      lastSuccessfulCommit: 1@sha256:8857c0b5813923aa5ff81ae4088789390b3ef720f2453dd27315366743679664
      name: up-eb187d709802
      podUid: bafaaebd-fd9a-4322-ab72-e49629e69a7b
      state: succeeded
      type: up
    observedGeneration: 2
    outputs:
      password: '[secret]'
      size: 3
    podFormat: 2
    projectInfo:
      name: deleting
      runtime: yaml
- apiVersion: pulumi.com/v1
  kind: Stack
  metadata:
    annotations:
      pulumi.com/drift-request: first
    creationTimestamp: '2026-12-31T12:30:15Z'
    finalizers:
    - finalizer.stack.pulumi.com
    generation: 1
    name: drifted
    namespace: <namespace>
    uid: ec775eac-d6cb-465c-bc3e-41dffcc20898
  spec:
    backend: file://<folder>/state
    config:
      folder: <folder>
    destroyOnFinalize: true
    envRefs:
      PULUMI_CONFIG_PASSPHRASE:
        literal:
          value: example
        type: Literal
    programRef:
      name: drifted
    stack: dev
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T12:30:22Z'
      message: deployed revision 1@sha256:bdaac07440695bfd48f3ea8fdb8754c5e3d57514f8da5f309b30183b3fd198e5
      observedGeneration: 1
      reason: ProcessingCompleted
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-31T12:30:37Z'
      message: 'resources have drifted (1 changed): file (content)'
      observedGeneration: 1
      reason: DriftDetected
      status: 'True'
      type: Drifted
    deployedBy: ec775eac-d6cb-465c-bc3e-41dffcc20898
    deployedSource:
      digest: sha256:60e51eb97272259155c402f793f3ef49776debf2a98d90b915466e631e72079a
      revision: 1@sha256:bdaac07440695bfd48f3ea8fdb8754c5e3d57514f8da5f309b30183b3fd198e5
      url: <file-server>/programs/<namespace>/drifted/60e51eb97272259155c402f793f3ef49776debf2a98d90b915466e631e72079a.tar.gz
    drift:
      counts:
        update: 1
      lastAttemptTime: '2026-12-31T12:30:37Z'
      request: first
      resources:
      - op: update
        properties:
        - content
        urn: urn:pulumi:dev::drifted::localfile:index:File::file
      run: drift-fceb6a70cf69
      time: '2026-12-31T12:30:37Z'
    history:
    - changes:
        create: 2
      commit: 1@sha256:bdaac07440695bfd48f3ea8fdb8754c5e3d57514f8da5f309b30183b3fd198e5
      endTime: '2026-12-31T12:30:22Z'
      name: up-677f66224146
      startTime: '2026-12-31T12:30:19Z'
      state: succeeded
      type: up
    identity:
      backend: file://<folder>/state
      backendDigest: <backend-digest>
      locationDigest: <location-digest>
      project: drifted
      runtime: yaml
      stack: dev
    lastCheck:
      endTime: '2026-12-31T12:30:37Z'
      name: drift-fceb6a70cf69
      podUid: 05de380b-fb05-4093-b8ee-031910521b6f
      state: succeeded
    lastUpdate:
      failures: 0
      generation: 1
      lastAttemptedCommit: 1@sha256:bdaac07440695bfd48f3ea8fdb8754c5e3d57514f8da5f309b30183b3fd198e5
      lastResyncTime: '2026-12-31T12:30:22Z'
      lastSuccessfulCommit: 1@sha256:bdaac07440695bfd48f3ea8fdb8754c5e3d57514f8da5f309b30183b3fd198e5
      name: up-677f66224146
      podUid: 05de380b-fb05-4093-b8ee-031910521b6f
      state: succeeded
      type: up
    observedGeneration: 1
    outputs:
      password: '[secret]'
      size: 3
    podFormat: 2
    projectInfo:
      name: drifted
      runtime: yaml
- apiVersion: pulumi.com/v1
  kind: Stack
  metadata:
    creationTimestamp: '2026-12-31T12:31:40Z'
    finalizers:
    - finalizer.stack.pulumi.com
    generation: 1
    name: failed
    namespace: <namespace>
    uid: 08ebbe7b-324c-4e98-a0c9-0d4040f752ed
  spec:
    backend: file://<folder>/state
    config:
      folder: <folder>
    destroyOnFinalize: true
    envRefs:
      PULUMI_CONFIG_PASSPHRASE:
        literal:
          value: example
        type: Literal
    programRef:
      name: failed
    stack: dev
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T12:31:40Z'
      message: |-
        blocked: File exists: <folder>/blocked
        update failed (failure 1; next attempt at 2026-12-31T12:31:51Z)
      observedGeneration: 1
      reason: NotReadyInProgress
      status: 'False'
      type: Ready
    - lastTransitionTime: '2026-12-31T12:31:40Z'
      message: |-
        blocked: File exists: <folder>/blocked
        update failed (failure 1; next attempt at 2026-12-31T12:31:51Z)
      observedGeneration: 1
      reason: RetryingAfterFailure
      status: 'True'
      type: Reconciling
    deadLockHolder: host (pid 13633)
    deployedSource:
      digest: sha256:0ec1134976054e9774c4dc650619a601b5ae6b8d517325c0c2ab168f717fc851
      revision: 1@sha256:55263d0b03a7c3cf74d2c1d24b92f20cdbb46e60d3ffb78f302fc85c17bb34ba
      url: <file-server>/programs/<namespace>/failed/0ec1134976054e9774c4dc650619a601b5ae6b8d517325c0c2ab168f717fc851.tar.gz
    history:
    - commit: 1@sha256:55263d0b03a7c3cf74d2c1d24b92f20cdbb46e60d3ffb78f302fc85c17bb34ba
      endTime: '2026-12-31T12:31:46Z'
      name: up-f54c7e16019e
      startTime: '2026-12-31T12:31:44Z'
      state: failed
      type: up
    identity:
      backend: file://<folder>/state
      backendDigest: <backend-digest>
      locationDigest: <location-digest>
      project: failed
      runtime: yaml
      stack: dev
    lastUpdate:
      failures: 1
      generation: 1
      lastAttemptedCommit: 1@sha256:55263d0b03a7c3cf74d2c1d24b92f20cdbb46e60d3ffb78f302fc85c17bb34ba
      lastResyncTime: '2026-12-31T12:31:46Z'
      lastSuccessfulCommit: ''
      message: |-
        blocked: File exists: <folder>/blocked
        update failed
      name: up-f54c7e16019e
      nextAttemptTime: '2026-12-31T12:31:51Z'
      podUid: 13d9e232-516c-49d0-920a-f576a63e2ad0
      reason: UpdateFailed
      state: failed
      type: up
    observedGeneration: 1
    podFormat: 2
- apiVersion: pulumi.com/v1
  kind: Stack
  metadata:
    creationTimestamp: '2026-12-31T12:30:37Z'
    finalizers:
    - finalizer.stack.pulumi.com
    generation: 1
    name: git
    namespace: <namespace>
    uid: 5db7ad51-f5b5-4fd1-9665-dc089f966301
  spec:
    backend: file://<folder>/state
    branch: main
    config:
      folder: <folder>
    destroyOnFinalize: true
    envRefs:
      PULUMI_CONFIG_PASSPHRASE:
        literal:
          value: example
        type: Literal
    paths: []
    projectRepo: <git-host>/infra.git
    repoDir: infra
    stack: dev
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T12:31:34Z'
      message: deployed revision a079a95ba019438888bd0a570ce0596db5a03d85; revision bc976f9113579a14c0c49180e7f0e4bd25d52482 changes none of its paths
      observedGeneration: 1
      reason: ProcessingCompleted
      status: 'True'
      type: Ready
    deployedBy: 5db7ad51-f5b5-4fd1-9665-dc089f966301
    deployedSource:
      digest: ''
      kind: git
      revision: bc976f9113579a14c0c49180e7f0e4bd25d52482
      url: <git-host>/infra.git
    history:
    - changes:
        create: 2
      commit: a079a95ba019438888bd0a570ce0596db5a03d85
      endTime: '2026-12-31T12:30:44Z'
      name: up-8f8196a39e3b
      startTime: '2026-12-31T12:30:41Z'
      state: succeeded
      type: up
    identity:
      backend: file://<folder>/state
      backendDigest: <backend-digest>
      locationDigest: <location-digest>
      project: git
      runtime: yaml
      stack: dev
    lastCheck:
      endTime: '2026-12-31T12:31:34Z'
      name: paths-2aa542a80ef9
      podUid: 71b84040-622e-4110-bba5-a03ee2e380c7
      state: succeeded
    lastUpdate:
      failures: 0
      generation: 1
      lastAttemptedCommit: a079a95ba019438888bd0a570ce0596db5a03d85
      lastResyncTime: '2026-12-31T12:30:44Z'
      lastSuccessfulCommit: a079a95ba019438888bd0a570ce0596db5a03d85
      name: up-8f8196a39e3b
      pathsDigest: d1abbb5d4f3576148e2995fff8d1f928
      podUid: 71b84040-622e-4110-bba5-a03ee2e380c7
      seenCommit: bc976f9113579a14c0c49180e7f0e4bd25d52482
      state: succeeded
      type: up
    observedGeneration: 1
    outputs:
      password: '[secret]'
      size: 3
    podFormat: 2
    projectInfo:
      name: git
      runtime: yaml
- apiVersion: pulumi.com/v1
  kind: Stack
  metadata:
    creationTimestamp: '2026-12-31T12:30:11Z'
    finalizers:
    - finalizer.stack.pulumi.com
    generation: 1
    name: invalid
    namespace: <namespace>
    uid: 70234e63-9fe2-4c6d-ad5d-83733daed33a
  spec:
    backend: file://<folder>/state
    destroyOnFinalize: true
    programRef:
      name: invalid
    stack: dev
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T12:30:11Z'
      message: 'Program invalid is stalled: unknown key "resorces" in program: did you mean "resources"?'
      observedGeneration: 1
      reason: NotReadyStalled
      status: 'False'
      type: Ready
    - lastTransitionTime: '2026-12-31T12:30:11Z'
      message: 'Program invalid is stalled: unknown key "resorces" in program: did you mean "resources"?'
      observedGeneration: 1
      reason: SourceUnavailable
      status: 'True'
      type: Stalled
    observedGeneration: 1
- apiVersion: pulumi.com/v1
  kind: Stack
  metadata:
    creationTimestamp: '2026-12-31T12:31:36Z'
    finalizers:
    - finalizer.stack.pulumi.com
    generation: 1
    name: mid-run
    namespace: <namespace>
    uid: 5f33ff69-59d3-4735-bf18-41bde5eb511f
  spec:
    backend: file://<folder>/state
    config:
      folder: <folder>
    destroyOnFinalize: true
    envRefs:
      PULUMI_CONFIG_PASSPHRASE:
        literal:
          value: example
        type: Literal
    programRef:
      name: mid-run
    stack: dev
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T12:31:36Z'
      message: running up-4180143b327f of revision 1@sha256:81ad9fb97604178abd348b2a24bda717cbeeb8008ecaf7ceb47f17ca9c3c8fc1
      observedGeneration: 1
      reason: NotReadyInProgress
      status: 'False'
      type: Ready
    - lastTransitionTime: '2026-12-31T12:31:36Z'
      message: running up-4180143b327f of revision 1@sha256:81ad9fb97604178abd348b2a24bda717cbeeb8008ecaf7ceb47f17ca9c3c8fc1
      observedGeneration: 1
      reason: StackProcessing
      status: 'True'
      type: Reconciling
    currentUpdate:
      cause: the Stack is new
      commit: 1@sha256:81ad9fb97604178abd348b2a24bda717cbeeb8008ecaf7ceb47f17ca9c3c8fc1
      generation: 1
      lockHolder: host (pid 13396)
      name: up-4180143b327f
      podUid: 8afd2f3c-b83e-4fe4-bac8-5557250711cd
      startTime: '2026-12-31T12:31:39Z'
      type: up
    deployedSource:
      digest: sha256:2b9f18037ac43e4fa24a22fef3613c8af0b9cdc6f5138c533cf4588c693b5762
      revision: 1@sha256:81ad9fb97604178abd348b2a24bda717cbeeb8008ecaf7ceb47f17ca9c3c8fc1
      url: <file-server>/programs/<namespace>/mid-run/2b9f18037ac43e4fa24a22fef3613c8af0b9cdc6f5138c533cf4588c693b5762.tar.gz
    identity:
      backend: file://<folder>/state
      backendDigest: <backend-digest>
      locationDigest: <location-digest>
      project: mid-run
      runtime: yaml
      stack: dev
    observedGeneration: 1
    podFormat: 2
- apiVersion: pulumi.com/v1
  kind: Stack
  metadata:
    creationTimestamp: '2026-12-31T12:30:37Z'
    finalizers:
    - finalizer.stack.pulumi.com
    generation: 1
    name: reader
    namespace: <namespace>
    uid: 84f254b8-8d19-4918-b2eb-47957453ee96
  spec:
    backend: file://<folder>/state
    config:
      folder: <folder>
    configFrom:
      password:
        output: password
        stack: settled
      size:
        output: size
        stack: settled
    destroyOnFinalize: true
    envRefs:
      PULUMI_CONFIG_PASSPHRASE:
        literal:
          value: example
        type: Literal
    prerequisites:
    - name: git
    programRef:
      name: reader
    stack: dev
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T12:30:50Z'
      message: deployed revision 1@sha256:de843a78c8b0db1b237953830a30af1f0c6016e7570a28f35f56d50d56765675
      observedGeneration: 1
      reason: ProcessingCompleted
      status: 'True'
      type: Ready
    deployedBy: 84f254b8-8d19-4918-b2eb-47957453ee96
    deployedSource:
      digest: sha256:158134b834e894b63552b163d978dde3f0042d8d09fda883603f79d3f7c75298
      revision: 1@sha256:de843a78c8b0db1b237953830a30af1f0c6016e7570a28f35f56d50d56765675
      url: <file-server>/programs/<namespace>/reader/158134b834e894b63552b163d978dde3f0042d8d09fda883603f79d3f7c75298.tar.gz
    history:
    - changes:
        create: 2
      commit: 1@sha256:de843a78c8b0db1b237953830a30af1f0c6016e7570a28f35f56d50d56765675
      endTime: '2026-12-31T12:30:50Z'
      name: up-383f7c5be518
      startTime: '2026-12-31T12:30:48Z'
      state: succeeded
      type: up
    identity:
      backend: file://<folder>/state
      backendDigest: <backend-digest>
      locationDigest: <location-digest>
      project: reader
      runtime: yaml
      stack: dev
    lastUpdate:
      failures: 0
      generation: 1
      lastAttemptedCommit: 1@sha256:de843a78c8b0db1b237953830a30af1f0c6016e7570a28f35f56d50d56765675
      lastResyncTime: '2026-12-31T12:30:50Z'
      lastSuccessfulCommit: 1@sha256:de843a78c8b0db1b237953830a30af1f0c6016e7570a28f35f56d50d56765675
      name: up-383f7c5be518
      outputsDigest: fa0becf83b8e4356b2a074a72cdb563d
      podUid: 31d6cea6-24b5-44b6-8de5-3508aa5b5fb6
      state: succeeded
      type: up
    observedGeneration: 1
    outputs:
      password: '[secret]'
      size: 3
    podFormat: 2
    projectInfo:
      name: reader
      runtime: yaml
- apiVersion: pulumi.com/v1
  kind: Stack
  metadata:
    annotations:
      pulumi.com/reconciliation-request: request-066d66e2
    creationTimestamp: '2026-12-31T12:29:52Z'
    finalizers:
    - finalizer.stack.pulumi.com
    generation: 1
    name: settled
    namespace: <namespace>
    uid: aeb028d4-4556-4a0d-bd5c-2174b142ab6c
  spec:
    backend: file://<folder>/state
    config:
      folder: <folder>
    destroyOnFinalize: true
    envRefs:
      PULUMI_CONFIG_PASSPHRASE:
        literal:
          value: example
        type: Literal
    programRef:
      name: settled
    stack: dev
    writeOutputsToSecret:
      name: settled-outputs
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T12:30:15Z'
      message: deployed revision 2@sha256:d78bb87fdba745b2eab305e9881bafd20451e9fa0c984e0c77d252e376f2fd15
      observedGeneration: 1
      reason: ProcessingCompleted
      status: 'True'
      type: Ready
    deployedBy: aeb028d4-4556-4a0d-bd5c-2174b142ab6c
    deployedSource:
      digest: sha256:c6c52e420fd632d09046daf718d5cac25c997d764f3a51312d020dfee77ce308
      revision: 2@sha256:d78bb87fdba745b2eab305e9881bafd20451e9fa0c984e0c77d252e376f2fd15
      url: <file-server>/programs/<namespace>/settled/c6c52e420fd632d09046daf718d5cac25c997d764f3a51312d020dfee77ce308.tar.gz
    history:
    - changes:
        same: 2
      commit: 2@sha256:d78bb87fdba745b2eab305e9881bafd20451e9fa0c984e0c77d252e376f2fd15
      endTime: '2026-12-31T12:30:15Z'
      name: up-0371b56c6d4f
      startTime: '2026-12-31T12:30:13Z'
      state: succeeded
      type: up
    - changes:
        same: 1
        update: 1
      commit: 2@sha256:d78bb87fdba745b2eab305e9881bafd20451e9fa0c984e0c77d252e376f2fd15
      endTime: '2026-12-31T12:30:11Z'
      name: up-f5f433e8cfe2
      startTime: '2026-12-31T12:30:08Z'
      state: succeeded
      type: up
    - changes:
        create: 2
      commit: 1@sha256:0ff4ef934de88692404b8125fbd64672ad09280529361af631eebefef80ab6cd
      endTime: '2026-12-31T12:30:07Z'
      name: up-04675e305be1
      startTime: '2026-12-31T12:30:01Z'
      state: succeeded
      type: up
    identity:
      backend: file://<folder>/state
      backendDigest: <backend-digest>
      locationDigest: <location-digest>
      project: settled
      runtime: yaml
      stack: dev
    lastUpdate:
      failures: 0
      generation: 1
      lastAttemptedCommit: 2@sha256:d78bb87fdba745b2eab305e9881bafd20451e9fa0c984e0c77d252e376f2fd15
      lastResyncTime: '2026-12-31T12:30:15Z'
      lastSuccessfulCommit: 2@sha256:d78bb87fdba745b2eab305e9881bafd20451e9fa0c984e0c77d252e376f2fd15
      name: up-0371b56c6d4f
      podUid: dd801b88-7512-42e1-91fe-997bd1da7264
      reconcileRequest: request-066d66e2
      state: succeeded
      type: up
    observedGeneration: 1
    observedReconcileRequest: request-066d66e2
    outputs:
      password: '[secret]'
      size: 3
    outputsSecret:
      digests:
        password: 1da597425b93d444
      name: settled-outputs
      uid: 3b98cc30-c273-4e83-8fa2-d78166842069
    podFormat: 2
    projectInfo:
      name: settled
      runtime: yaml
- apiVersion: pulumi.com/v1
  kind: Stack
  metadata:
    creationTimestamp: '2026-12-31T12:29:52Z'
    finalizers:
    - finalizer.stack.pulumi.com
    generation: 2
    name: stalled
    namespace: <namespace>
    uid: 87b3a9fb-fecb-4495-95ea-65c0afbb104a
  spec:
    backend: file://<folder>/state
    config:
      folder: <folder>
    destroyOnFinalize: true
    envRefs:
      PULUMI_CONFIG_PASSPHRASE:
        literal:
          value: example
        type: Literal
    programRef:
      name: stalled
    stack: renamed
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T12:30:11Z'
      message: this Stack manages stack dev of project stalled in file://<folder>/state, but would now run stack renamed of project stalled in file://<folder>/state. Change it back. Or, to leave the old stack as it is, turn destroyOnFinalize off, delete this Stack and create it again
      observedGeneration: 2
      reason: NotReadyStalled
      status: 'False'
      type: Ready
    - lastTransitionTime: '2026-12-31T12:30:11Z'
      message: this Stack manages stack dev of project stalled in file://<folder>/state, but would now run stack renamed of project stalled in file://<folder>/state. Change it back. Or, to leave the old stack as it is, turn destroyOnFinalize off, delete this Stack and create it again
      observedGeneration: 2
      reason: IdentityChanged
      status: 'True'
      type: Stalled
    deployedBy: 87b3a9fb-fecb-4495-95ea-65c0afbb104a
    deployedSource:
      digest: sha256:cf4ef60ff9f38f51e84202f04301049af986b06649c33b7259ed1d59110b3e70
      revision: 1@sha256:3d4e558404385517c4956c4524491a37aa3c1a1923075e9b305ab8a87163a018
      url: <file-server>/programs/<namespace>/stalled/cf4ef60ff9f38f51e84202f04301049af986b06649c33b7259ed1d59110b3e70.tar.gz
    history:
    - commit: 1@sha256:3d4e558404385517c4956c4524491a37aa3c1a1923075e9b305ab8a87163a018
      endTime: '2026-12-31T12:30:11Z'
      name: up-9e1dc727890f
      startTime: '2026-12-31T12:30:11Z'
      state: failed
      type: up
    - changes:
        create: 2
      commit: 1@sha256:3d4e558404385517c4956c4524491a37aa3c1a1923075e9b305ab8a87163a018
      endTime: '2026-12-31T12:30:07Z'
      name: up-fba7037284ba
      startTime: '2026-12-31T12:30:02Z'
      state: succeeded
      type: up
    identity:
      backend: file://<folder>/state
      backendDigest: <backend-digest>
      locationDigest: <location-digest>
      project: stalled
      runtime: yaml
      stack: dev
    lastUpdate:
      failures: 1
      generation: 2
      lastAttemptedCommit: 1@sha256:3d4e558404385517c4956c4524491a37aa3c1a1923075e9b305ab8a87163a018
      lastResyncTime: '2026-12-31T12:30:11Z'
      lastSuccessfulCommit: 1@sha256:3d4e558404385517c4956c4524491a37aa3c1a1923075e9b305ab8a87163a018
      message: this Stack manages stack dev of project stalled in file://<folder>/state, but would now run stack renamed of project stalled in file://<folder>/state. Change it back. Or, to leave the old stack as it is, turn destroyOnFinalize off, delete this Stack and create it again
      name: up-9e1dc727890f
      podUid: 14da890d-b0b8-4ed5-bea3-be533be28dab
      reason: IdentityChanged
      state: failed
      type: up
    observedGeneration: 2
    outputs:
      password: '[secret]'
      size: 3
    podFormat: 2
    projectInfo:
      name: stalled
      runtime: yaml
- apiVersion: pulumi.com/v1
  kind: Stack
  metadata:
    creationTimestamp: '2026-12-31T12:29:52Z'
    finalizers:
    - finalizer.stack.pulumi.com
    generation: 2
    name: suspended
    namespace: <namespace>
    uid: 90f7c48f-7014-43df-bad5-c29e94f72a38
  spec:
    backend: file://<folder>/state
    config:
      folder: <folder>
    destroyOnFinalize: true
    envRefs:
      PULUMI_CONFIG_PASSPHRASE:
        literal:
          value: example
        type: Literal
    programRef:
      name: suspended
    stack: dev
    suspend: true
  status:
    conditions:
    - lastTransitionTime: '2026-12-31T12:30:11Z'
      message: Suspended. An update is pending because the Stack was edited; run `flumi resume`.
      observedGeneration: 2
      reason: Suspended
      status: 'False'
      type: Ready
    deployedBy: 90f7c48f-7014-43df-bad5-c29e94f72a38
    deployedSource:
      digest: sha256:b82d1a0ff4d6ab8c6137718d44bc8cfdc4a483f4341cc530370b5330e30370d1
      revision: 1@sha256:7c37a67d0c50569a9091fd2d3eb21e3a8219031e7007791edcf56fc7a98ba94b
      url: <file-server>/programs/<namespace>/suspended/b82d1a0ff4d6ab8c6137718d44bc8cfdc4a483f4341cc530370b5330e30370d1.tar.gz
    history:
    - changes:
        create: 2
      commit: 1@sha256:7c37a67d0c50569a9091fd2d3eb21e3a8219031e7007791edcf56fc7a98ba94b
      endTime: '2026-12-31T12:30:07Z'
      name: up-d60fb4ac2277
      startTime: '2026-12-31T12:30:01Z'
      state: succeeded
      type: up
    identity:
      backend: file://<folder>/state
      backendDigest: <backend-digest>
      locationDigest: <location-digest>
      project: suspended
      runtime: yaml
      stack: dev
    lastUpdate:
      failures: 0
      generation: 1
      lastAttemptedCommit: 1@sha256:7c37a67d0c50569a9091fd2d3eb21e3a8219031e7007791edcf56fc7a98ba94b
      lastResyncTime: '2026-12-31T12:30:07Z'
      lastSuccessfulCommit: 1@sha256:7c37a67d0c50569a9091fd2d3eb21e3a8219031e7007791edcf56fc7a98ba94b
      name: up-d60fb4ac2277
      podUid: 02487a18-463d-4d1b-a39e-e6f3190aa08a
      state: succeeded
      type: up
    observedGeneration: 2
    outputs:
      password: '[secret]'
      size: 3
    podFormat: 2
    projectInfo:
      name: suspended
      runtime: yaml
- apiVersion: pulumi.com/v1
  kind: Stack
  metadata:
    annotations:
      pulumi.com/approved-plan: 3782ff775aa651ed
    creationTimestamp: '2026-12-31T12:30:15Z'
    finalizers:
    - finalizer.stack.pulumi.com
    generation: 1
    name: waiting
    namespace: <namespace>
    uid: d2131208-c700-4a00-ab4d-83c25a924fdd
  spec:
    approval: Always
    backend: file://<folder>/state
    config:
      folder: <folder>
    destroyOnFinalize: true
    envRefs:
      PULUMI_CONFIG_PASSPHRASE:
        literal:
          value: example
        type: Literal
    programRef:
      name: waiting
    stack: dev
  status:
    approvalsUsed: 1
    conditions:
    - lastTransitionTime: '2026-12-31T12:30:33Z'
      message: 'the update waits for approval of plan 116814a9833f844d: 1 to update. Read it with `flumi plan waiting -n <namespace>`, and approve it with `flumi approve waiting 116814a9833f844d -n <namespace>`'
      observedGeneration: 1
      reason: AwaitingApproval
      status: 'False'
      type: Ready
    deployedBy: d2131208-c700-4a00-ab4d-83c25a924fdd
    deployedSource:
      digest: sha256:a9c0b35841a2235609871c8c25fa3f5700dbdb07993a63c85c5683455ee0a21f
      revision: 1@sha256:b4303bad8b1f4c4e7cde493efd082f401ef877d8b455a4006209a1b101ab90b1
      url: <file-server>/programs/<namespace>/waiting/a9c0b35841a2235609871c8c25fa3f5700dbdb07993a63c85c5683455ee0a21f.tar.gz
    history:
    - changes:
        create: 2
      commit: 1@sha256:b4303bad8b1f4c4e7cde493efd082f401ef877d8b455a4006209a1b101ab90b1
      endTime: '2026-12-31T12:30:32Z'
      name: up-8db57b5e6874
      startTime: '2026-12-31T12:30:27Z'
      state: succeeded
      type: up
    identity:
      backend: file://<folder>/state
      backendDigest: <backend-digest>
      locationDigest: <location-digest>
      project: waiting
      runtime: yaml
      stack: dev
    lastCheck:
      endTime: '2026-12-31T12:30:35Z'
      name: plan-2b487222356f
      podUid: 9b7e4a31-ffcd-4625-9929-02ef4669a635
      state: succeeded
    lastUpdate:
      failures: 0
      generation: 1
      lastAttemptedCommit: 1@sha256:b4303bad8b1f4c4e7cde493efd082f401ef877d8b455a4006209a1b101ab90b1
      lastResyncTime: '2026-12-31T12:30:32Z'
      lastSuccessfulCommit: 1@sha256:b4303bad8b1f4c4e7cde493efd082f401ef877d8b455a4006209a1b101ab90b1
      name: up-8db57b5e6874
      podUid: 9b7e4a31-ffcd-4625-9929-02ef4669a635
      state: succeeded
      type: up
    observedGeneration: 1
    outputs:
      password: '[secret]'
      size: 3
    plan:
      commit: 2@sha256:a568c143fbec3065c11458488dade5d7d64eb1ede3e11474bbb987c6035a233f
      counts:
        update: 1
      generation: 1
      id: 116814a9833f844d
      needsApproval: true
      run: plan-2b487222356f
      steps:
      - op: update
        properties:
        - content
        urn: urn:pulumi:dev::waiting::localfile:index:File::file
      time: '2026-12-31T12:30:35Z'
      type: up
    podFormat: 2
    projectInfo:
      name: waiting
      runtime: yaml
- apiVersion: v1
  kind: Secret
  metadata:
    name: settled-outputs
    namespace: <namespace>
    uid: 3b98cc30-c273-4e83-8fa2-d78166842069
    creationTimestamp: '2026-12-31T12:30:07Z'
    ownerReferences:
    - apiVersion: pulumi.com/v1
      kind: Stack
      name: settled
      uid: aeb028d4-4556-4a0d-bd5c-2174b142ab6c
      controller: true
  data:
    password: bm90LWEtcmVhbC1wYXNzd29yZA==
    size: Mw==
  type: Opaque
- apiVersion: pulumi.com/v1
  kind: StackRun
  metadata:
    creationTimestamp: '2026-12-31T12:30:37Z'
    generation: 1
    labels:
      pulumi.com/run-state: succeeded
      pulumi.com/run-type: drift
      pulumi.com/stack-name: drifted
      pulumi.com/stack-uid: ec775eac-d6cb-465c-bc3e-41dffcc20898
    name: drift-fceb6a70cf69
    namespace: <namespace>
    ownerReferences:
    - apiVersion: pulumi.com/v1
      controller: true
      kind: Stack
      name: drifted
      uid: ec775eac-d6cb-465c-bc3e-41dffcc20898
    uid: eecb09ca-e132-451c-911d-5b13949d1535
  record:
    cause: a drift check is due
    commit: 1@sha256:bdaac07440695bfd48f3ea8fdb8754c5e3d57514f8da5f309b30183b3fd198e5
    counts:
      update: 1
    endTime: '2026-12-31T12:30:37Z'
    generation: 1
    log: H4sIAAAAAAACA42NOxLCMAxEe51iSygo0voA1AycwGPLiQcjZ/wJVDk7TggFDZNK0s7bp0viyfPTS4/ELnEecLA8HRURZmCsoT682sataHOHTd4VtqeGfTtLnYAdfBX5wE0eotHB+cDKi+WXOrcVy/2r/UvW0erC+56DrpxjTYazWgszOpS4OdakQxUzaOnZEr0BegD8QRwBAAA=
    stack: drifted
    startTime: '2026-12-31T12:30:36Z'
    state: succeeded
    steps:
    - op: update
      properties:
      - content
      urn: urn:pulumi:dev::drifted::localfile:index:File::file
    type: drift
- apiVersion: pulumi.com/v1
  kind: StackRun
  metadata:
    creationTimestamp: '2026-12-31T12:30:23Z'
    generation: 1
    labels:
      pulumi.com/run-state: succeeded
      pulumi.com/run-type: plan
      pulumi.com/stack-name: waiting
      pulumi.com/stack-uid: d2131208-c700-4a00-ab4d-83c25a924fdd
    name: plan-03072deddb7a
    namespace: <namespace>
    ownerReferences:
    - apiVersion: pulumi.com/v1
      controller: true
      kind: Stack
      name: waiting
      uid: d2131208-c700-4a00-ab4d-83c25a924fdd
    uid: 14592f1d-bf24-4f3d-b792-caa831537141
  record:
    cause: the Stack is new
    commit: 1@sha256:b4303bad8b1f4c4e7cde493efd082f401ef877d8b455a4006209a1b101ab90b1
    counts:
      create: 2
    endTime: '2026-12-31T12:30:23Z'
    generation: 1
    log: H4sIAAAAAAACA8VSsW7DIBDd+Yrb0ioipI7j1pa6dq5SdQ+Bc4pjHxZgO/37gp0M3bqVBR7v3bung3eHo8HJ0BmGXsuA8KBxfKwYgzVAP7RDZ6rb9hGkusAkTYhyHmWgHKaSWdtaJdvatFgZ0nit3uIREv6l+qvjAb0dnEJfMYhrDRkEe2MZ+1yi9q0kmJwJASnRK+El6ZO9ik2d/PkdktUoytMz5nL3xOtaaZ4X2Z6XZVbybYZ1XhSlLHZ7oSwFaQidF0tGEbpeLG5uIM/HF7W9dE0jUvNN4y2t2GEgOC7yOEXgPHGv/5TmOA/Kkg8ulkL4wvvLxvuEbI9OBhMV8wAJNZy+I2MiXn4D+wEIfYbJFgIAAA==
    plan: 3782ff775aa651ed
    stack: waiting
    startTime: '2026-12-31T12:30:20Z'
    state: succeeded
    steps:
    - op: create
      urn: urn:pulumi:dev::waiting::localfile:index:File::file
    - op: create
      urn: urn:pulumi:dev::waiting::pulumi:pulumi:Stack::waiting-dev
    type: plan
- apiVersion: pulumi.com/v1
  kind: StackRun
  metadata:
    creationTimestamp: '2026-12-31T12:30:35Z'
    generation: 1
    labels:
      pulumi.com/run-state: succeeded
      pulumi.com/run-type: plan
      pulumi.com/stack-name: waiting
      pulumi.com/stack-uid: d2131208-c700-4a00-ab4d-83c25a924fdd
    name: plan-2b487222356f
    namespace: <namespace>
    ownerReferences:
    - apiVersion: pulumi.com/v1
      controller: true
      kind: Stack
      name: waiting
      uid: d2131208-c700-4a00-ab4d-83c25a924fdd
    uid: 056adc2c-6329-4e19-bde9-a3ebbe02c665
  record:
    cause: the source is at 2@sha256:a568c143fbec3065c11458488dade5d7d64eb1ede3e11474bbb987c6035a233f
    commit: 2@sha256:a568c143fbec3065c11458488dade5d7d64eb1ede3e11474bbb987c6035a233f
    counts:
      update: 1
    endTime: '2026-12-31T12:30:35Z'
    generation: 1
    log: H4sIAAAAAAACA8VSu24DIRDs+YrtnBQYPy+5k9KmjhyliiIZw2Jjn5cTD9tp/O2BOzt1utDALDM7o4U3jyeLZ0tbSJ2WEeFB4+mxYQzy6lKbjra5be9RqgOcpY2ZzjMNfCIqUgZXgNYp2RrbYmNJ46V5zUco+N75U1tjGrgqRxEpfv3JAtgKg0teYWh6wRWmEN2tZ1+ZQiK1k7RFzdjH4NW1kuDsbcxOhT4SQZLeuIsYm+LE75CcRlFvnnAh51NujNJ8Uc2WvK5nNZ/M0CyqqpbVfClKbGkJfRBDWhGPnRi65UEEfnpWk8NxvxfFfLwPjkZslQjWAz1HBs7L3cs/pVmXSWRhiD5LIe5+nybXC3IdehltZvQDJNSw+c43NuPho7Afgq8PwTECAAA=
    plan: 116814a9833f844d
    stack: waiting
    startTime: '2026-12-31T12:30:33Z'
    state: succeeded
    steps:
    - op: update
      properties:
      - content
      urn: urn:pulumi:dev::waiting::localfile:index:File::file
    type: plan
- apiVersion: pulumi.com/v1
  kind: StackRun
  metadata:
    creationTimestamp: '2026-12-31T12:30:26Z'
    generation: 1
    labels:
      pulumi.com/run-state: succeeded
      pulumi.com/run-type: plan
      pulumi.com/stack-name: waiting
      pulumi.com/stack-uid: d2131208-c700-4a00-ab4d-83c25a924fdd
    name: plan-57e44b326af1
    namespace: <namespace>
    ownerReferences:
    - apiVersion: pulumi.com/v1
      controller: true
      kind: Stack
      name: waiting
      uid: d2131208-c700-4a00-ab4d-83c25a924fdd
    uid: 4b148ea2-715c-4656-aafb-97d5af022e1a
  record:
    cause: the plan 3782ff775aa651ed was approved, and is checked again
    commit: 1@sha256:b4303bad8b1f4c4e7cde493efd082f401ef877d8b455a4006209a1b101ab90b1
    counts:
      create: 2
    endTime: '2026-12-31T12:30:26Z'
    generation: 1
    log: H4sIAAAAAAACA8VSsW7DIBDd+Yrb0ioipI7j1pa6dq5SdQ+Bc4pjHxZgO/37gp0M3bqVBR7v3bung3eHo8HJ0BmGXsuA8KBxfKwYgzVAP7RDZ6rb9hGkusAkTYhyHmWgHKaSWdtaJdvatFgZ0nit3uIREv6l+qvjAb0dnEJfMYhrDRkEe2MZ+1yi9q0kmJwJASnRK+El6ZO9ik2d/PkdktUoytMz5nL3xOtaaZ4X2Z6XZVbybYZ1XhSlLHZ7oSwFaQidF0tGEbpeLG5uIM/HF7W9dE0jUvNN4y2t2GEgOC7yOEXgPHGv/5TmOA/Kkg8ulkL4wvvLxvuEbI9OBhMV8wAJNZy+I2MiXn4D+wEIfYbJFgIAAA==
    plan: 3782ff775aa651ed
    stack: waiting
    startTime: '2026-12-31T12:30:24Z'
    state: succeeded
    steps:
    - op: create
      urn: urn:pulumi:dev::waiting::localfile:index:File::file
    - op: create
      urn: urn:pulumi:dev::waiting::pulumi:pulumi:Stack::waiting-dev
    type: plan
- apiVersion: pulumi.com/v1
  kind: StackRun
  metadata:
    creationTimestamp: '2026-12-31T12:30:15Z'
    generation: 1
    labels:
      pulumi.com/lists-resources: 'true'
      pulumi.com/run-state: succeeded
      pulumi.com/run-type: up
      pulumi.com/stack-name: settled
      pulumi.com/stack-uid: aeb028d4-4556-4a0d-bd5c-2174b142ab6c
    name: up-0371b56c6d4f
    namespace: <namespace>
    ownerReferences:
    - apiVersion: pulumi.com/v1
      controller: true
      kind: Stack
      name: settled
      uid: aeb028d4-4556-4a0d-bd5c-2174b142ab6c
    uid: 29bf17a9-cfab-4001-90c5-3fd2070342e7
  record:
    cause: a reconciliation was requested
    commit: 2@sha256:d78bb87fdba745b2eab305e9881bafd20451e9fa0c984e0c77d252e376f2fd15
    endTime: '2026-12-31T12:30:15Z'
    generation: 1
    log: H4sIAAAAAAACA41OMQ4CMQzb8wqPMDDAmBnxABAPqJpwVJT01DYnnk/vxAPwYluyLd9nCT3ZhJ3osmciDMye/Z34R7ce4gtNe88qhxFDdbO1s4VziSE/UlZOJvrhy5BYPfDXGOiqrXiN2ngrnOAWn8EmFaKz1/GvGOPYiL4MgIZ+rgAAAA==
    resourceCount: 2
    resources: H4sIAAAAAAAAA4uOViotyrMqKM0pzc20Skkts7IqTi0pyUlNsbLKyU9OzEnLzEm1ysxLSa2wcgMxrUACSjoKuLVBBaFUcElicjZcVheoVClWRwGPrQS1A+1Wio0FAIkhVx+5AAAA
    stack: settled
    startTime: '2026-12-31T12:30:13Z'
    state: succeeded
    type: up
- apiVersion: pulumi.com/v1
  kind: StackRun
  metadata:
    creationTimestamp: '2026-12-31T12:30:07Z'
    generation: 1
    labels:
      pulumi.com/lists-resources: 'true'
      pulumi.com/run-state: succeeded
      pulumi.com/run-type: up
      pulumi.com/stack-name: settled
      pulumi.com/stack-uid: aeb028d4-4556-4a0d-bd5c-2174b142ab6c
    name: up-04675e305be1
    namespace: <namespace>
    ownerReferences:
    - apiVersion: pulumi.com/v1
      controller: true
      kind: Stack
      name: settled
      uid: aeb028d4-4556-4a0d-bd5c-2174b142ab6c
    uid: 6f5bfa91-de56-4961-9bc4-44d845afb9c5
  record:
    cause: the Stack is new
    commit: 1@sha256:0ff4ef934de88692404b8125fbd64672ad09280529361af631eebefef80ab6cd
    counts:
      create: 2
    endTime: '2026-12-31T12:30:07Z'
    generation: 1
    log: H4sIAAAAAAACA52OTQrCMBCF93OKt7QUpa27WYsHUDxASEYJxqTkRzx+E2n34tvMG/g+eLfZqGz9Azsj746J0ANzceVleT3XrPQTSXJ2YvYVg46ySkPq8FVc0MrdrRO23siHz7Wi/X/AYip7GMYN/2lOk6ZmXCSFErUkJtT0mDaA6FRi3RI845iIFi13hST8AAAA
    resourceCount: 2
    resources: H4sIAAAAAAAAA4uOViotyrMqKM0pzc20Skkts7IqTi0pyUlNsbLKyU9OzEnLzEm1ysxLSa2wcgMxrUACSjoKuLVBBaFUcElicjZcVheoVClWRwGPrQS1A+1Wio0FAIkhVx+5AAAA
    stack: settled
    startTime: '2026-12-31T12:30:01Z'
    state: succeeded
    steps:
    - op: create
      urn: urn:pulumi:dev::settled::localfile:index:File::file
    - op: create
      urn: urn:pulumi:dev::settled::pulumi:pulumi:Stack::settled-dev
    type: up
- apiVersion: pulumi.com/v1
  kind: StackRun
  metadata:
    creationTimestamp: '2026-12-31T12:30:50Z'
    generation: 1
    labels:
      pulumi.com/lists-resources: 'true'
      pulumi.com/run-state: succeeded
      pulumi.com/run-type: up
      pulumi.com/stack-name: reader
      pulumi.com/stack-uid: 84f254b8-8d19-4918-b2eb-47957453ee96
    name: up-383f7c5be518
    namespace: <namespace>
    ownerReferences:
    - apiVersion: pulumi.com/v1
      controller: true
      kind: Stack
      name: reader
      uid: 84f254b8-8d19-4918-b2eb-47957453ee96
    uid: 848ff634-c812-4d72-81a0-abc002d53778
  record:
    cause: the Stack is new
    commit: 1@sha256:de843a78c8b0db1b237953830a30af1f0c6016e7570a28f35f56d50d56765675
    counts:
      create: 2
    endTime: '2026-12-31T12:30:50Z'
    generation: 1
    log: H4sIAAAAAAACA52OQQrCMBBF93OKv7QUpXUjzFo8gMUDhGSUYExK0ojHd2ztXpzN/A/vwb+Mzkw+3rBx8myYCC0w1lAfnr9vmIy9I4txkrdKwWpenK40mI2QrAlXH4R9dPLik0Z8+h+wOGV3Xb/iv6xZnMPsnKWkmq0UJui12K8M0bFmXZMioy9Ebxr7rLH9AAAA
    resourceCount: 2
    resources: H4sIAAAAAAAAA4uOViotyrMqKM0pzc20Skkts7IqSk1MSS2yssrJT07MScvMSbXKzEtJrbByAzGtQAJKOgo4dUHFoFRwSWJyNkxSF6hQKVZHAbeVhDQD7VWKjQUATkUjUrQAAAA=
    stack: reader
    startTime: '2026-12-31T12:30:48Z'
    state: succeeded
    steps:
    - op: create
      urn: urn:pulumi:dev::reader::localfile:index:File::file
    - op: create
      urn: urn:pulumi:dev::reader::pulumi:pulumi:Stack::reader-dev
    type: up
- apiVersion: pulumi.com/v1
  kind: StackRun
  metadata:
    creationTimestamp: '2026-12-31T12:30:22Z'
    generation: 1
    labels:
      pulumi.com/lists-resources: 'true'
      pulumi.com/run-state: succeeded
      pulumi.com/run-type: up
      pulumi.com/stack-name: drifted
      pulumi.com/stack-uid: ec775eac-d6cb-465c-bc3e-41dffcc20898
    name: up-677f66224146
    namespace: <namespace>
    ownerReferences:
    - apiVersion: pulumi.com/v1
      controller: true
      kind: Stack
      name: drifted
      uid: ec775eac-d6cb-465c-bc3e-41dffcc20898
    uid: 81bb2368-4c23-4c8d-b354-c66003f3de1f
  record:
    cause: the Stack is new
    commit: 1@sha256:bdaac07440695bfd48f3ea8fdb8754c5e3d57514f8da5f309b30183b3fd198e5
    counts:
      create: 2
    endTime: '2026-12-31T12:30:22Z'
    generation: 1
    log: H4sIAAAAAAACA52OTQrCQAyF9zlFlpaitC4UshYPUPEAwySVwXGmzI94fFNt9+Lb5AW+D951YlNcuOGG5dkQALaIU/X14Wg5l2LsHTm5sQhvFUObZJG63OBH8dEaPzov5ALLi85acf7/gIWV3XX9iv805ysdjrM0SI41WckEqGlxvzIAp5p0TgyEfQZ4A1hKg5P/AAAA
    resourceCount: 2
    resources: H4sIAAAAAAAAA4uOViotyrMqKM0pzc20Skkts7JKKcpMK0lNsbLKyU9OzEnLzEm1ysxLSa2wcgMxrUACSjoKuLVBBaFUcElicjZcVheoVClWRwGPrQS1A+1Wio0FAGuYuWW5AAAA
    stack: drifted
    startTime: '2026-12-31T12:30:19Z'
    state: succeeded
    steps:
    - op: create
      urn: urn:pulumi:dev::drifted::localfile:index:File::file
    - op: create
      urn: urn:pulumi:dev::drifted::pulumi:pulumi:Stack::drifted-dev
    type: up
- apiVersion: pulumi.com/v1
  kind: StackRun
  metadata:
    creationTimestamp: '2026-12-31T12:30:32Z'
    generation: 1
    labels:
      pulumi.com/lists-resources: 'true'
      pulumi.com/run-state: succeeded
      pulumi.com/run-type: up
      pulumi.com/stack-name: waiting
      pulumi.com/stack-uid: d2131208-c700-4a00-ab4d-83c25a924fdd
    name: up-8db57b5e6874
    namespace: <namespace>
    ownerReferences:
    - apiVersion: pulumi.com/v1
      controller: true
      kind: Stack
      name: waiting
      uid: d2131208-c700-4a00-ab4d-83c25a924fdd
    uid: f3e9f877-dfbc-4990-a6c0-cf46c254725c
  record:
    approval: 3782ff775aa651ed
    cause: the Stack is new
    commit: 1@sha256:b4303bad8b1f4c4e7cde493efd082f401ef877d8b455a4006209a1b101ab90b1
    counts:
      create: 2
    endTime: '2026-12-31T12:30:32Z'
    generation: 1
    log: H4sIAAAAAAACA8WSP2/CMBDFd3+K2wAh4xAgbSJ1qzpXVN0x9qU1BDvyH6DfvnYMQ6UOMJHFudzvXU7P793iUeFJ6S8IveQeYSzxOGkIgSlAH7pwUM3l+PBc7OHElY84jRgIi0kysJ0RvGtVh43SEs/NW3yFVP+hbp24RmeCFegaAvGZQgneXLqEfOZV+45rOFnlPerUHjHHtdyaM5u1aT69ltpIZPX2CZd8MadtKyRdVuWK1nVZ06LEdllVNa8WKyaM9lxptI7lHZk/9CxPs0E7enwWxf6w27H089nOGT0i66Bhk/HoIlCaei8P2mYzGGW08zZKwX/j9Wbj91SZHi33KhKDgRolbH9iR8U6pyH7mzJxdxgGUeEmN2XiLjiuOS5mRXnFb0vSIKoWSfRPpC4MIa8hW9LA3BHyC7kww7cVAwAA
    plan: 3782ff775aa651ed
    resourceCount: 2
    resources: H4sIAAAAAAAAA4uOViotyrMqKM0pzc20Skkts7IqT8wsycxLt7LKyU9OzEnLzEm1ysxLSa2wcgMxrUACSjoKuLVBBaFUcElicjZcVheoVClWRwGPrQS1A+1Wio0FAJILnCe5AAAA
    stack: waiting
    startTime: '2026-12-31T12:30:27Z'
    state: succeeded
    steps:
    - op: create
      urn: urn:pulumi:dev::waiting::localfile:index:File::file
    - op: create
      urn: urn:pulumi:dev::waiting::pulumi:pulumi:Stack::waiting-dev
    type: up
- apiVersion: pulumi.com/v1
  kind: StackRun
  metadata:
    creationTimestamp: '2026-12-31T12:30:44Z'
    generation: 1
    labels:
      pulumi.com/lists-resources: 'true'
      pulumi.com/run-state: succeeded
      pulumi.com/run-type: up
      pulumi.com/stack-name: git
      pulumi.com/stack-uid: 5db7ad51-f5b5-4fd1-9665-dc089f966301
    name: up-8f8196a39e3b
    namespace: <namespace>
    ownerReferences:
    - apiVersion: pulumi.com/v1
      controller: true
      kind: Stack
      name: git
      uid: 5db7ad51-f5b5-4fd1-9665-dc089f966301
    uid: 84156536-ee0c-413e-a326-8e849b528789
  record:
    cause: the Stack is new
    commit: a079a95ba019438888bd0a570ce0596db5a03d85
    counts:
      create: 2
    endTime: '2026-12-31T12:30:44Z'
    generation: 1
    log: H4sIAAAAAAACA53OPQ7CMAwF4N2neCNVBWoZGDwjDgDiAFFiqoiQVPlBHL9paWckvNiWPlvvPhqVrR+wM/JumAgtMBZXXpbXdstKPzHYvK8EOsp60KUGC3dBK/ewTth6Ix++1BHz/gcWU+2h6zf+M8r34LT8v0oKJWpJTKjV4rgZonOJNUrwjD4RTa50l+v3AAAA
    resourceCount: 2
    resources: H4sIAAAAAAAAA4uOViotyrMqKM0pzc20Skkts7JKzyyxssrJT07MScvMSbXKzEtJrbByAzGtQAJKOgrYtUAFoFRwSWJyNlhGF6hEKVZHAYdNeLUB7VKKjQUA25h8saUAAAA=
    stack: git
    startTime: '2026-12-31T12:30:41Z'
    state: succeeded
    steps:
    - op: create
      urn: urn:pulumi:dev::git::localfile:index:File::file
    - op: create
      urn: urn:pulumi:dev::git::pulumi:pulumi:Stack::git-dev
    type: up
- apiVersion: pulumi.com/v1
  kind: StackRun
  metadata:
    creationTimestamp: '2026-12-31T12:30:11Z'
    generation: 1
    labels:
      pulumi.com/run-state: failed
      pulumi.com/run-type: up
      pulumi.com/stack-name: stalled
      pulumi.com/stack-uid: 87b3a9fb-fecb-4495-95ea-65c0afbb104a
    name: up-9e1dc727890f
    namespace: <namespace>
    ownerReferences:
    - apiVersion: pulumi.com/v1
      controller: true
      kind: Stack
      name: stalled
      uid: 87b3a9fb-fecb-4495-95ea-65c0afbb104a
    uid: 849d3505-e4d3-4729-af09-19987ffa7dce
  record:
    cause: the Stack was edited
    commit: 1@sha256:3d4e558404385517c4956c4524491a37aa3c1a1923075e9b305ab8a87163a018
    endTime: '2026-12-31T12:30:11Z'
    generation: 2
    message: this Stack manages stack dev of project stalled in file://<folder>/state, but would now run stack renamed of project stalled in file://<folder>/state. Change it back. Or, to leave the old stack as it is, turn destroyOnFinalize off, delete this Stack and create it again
    reason: IdentityChanged
    stack: stalled
    startTime: '2026-12-31T12:30:11Z'
    state: failed
    type: up
- apiVersion: pulumi.com/v1
  kind: StackRun
  metadata:
    creationTimestamp: '2026-12-31T12:30:07Z'
    generation: 1
    labels:
      pulumi.com/lists-resources: 'true'
      pulumi.com/run-state: succeeded
      pulumi.com/run-type: up
      pulumi.com/stack-name: suspended
      pulumi.com/stack-uid: 90f7c48f-7014-43df-bad5-c29e94f72a38
    name: up-d60fb4ac2277
    namespace: <namespace>
    ownerReferences:
    - apiVersion: pulumi.com/v1
      controller: true
      kind: Stack
      name: suspended
      uid: 90f7c48f-7014-43df-bad5-c29e94f72a38
    uid: facd93f1-aa4e-4209-b39b-0c1695aeb5a1
  record:
    cause: the Stack is new
    commit: 1@sha256:7c37a67d0c50569a9091fd2d3eb21e3a8219031e7007791edcf56fc7a98ba94b
    counts:
      create: 2
    endTime: '2026-12-31T12:30:07Z'
    generation: 1
    log: H4sIAAAAAAACA52OQQrCMBBF93OKWVqK0tbdrMUDKB4gJKMEYxIyjXj8TqTdi38zf+A9+LfszOzjA3eO3x0BYI+Ya6gvT+u5zsY+Uapkjo7dXkG0hVdtkA6/UkjWhLsPTF6xD521Yvv/gNkpexjGDf9xUNOm5lxYUi2WhQA1PU4bAHCqRdekSHgUgAWAEEVUAAEAAA==
    resourceCount: 2
    resources: H4sIAAAAAAAAA4uOViotyrMqKM0pzc20Skkts7IqLi0uSM1LSU2xssrJT07MScvMSbXKBApUWLmBmFYgASUdBXwaocJQKrgkMTkbSV4XqFwpVkcBr91EGAF0g1JsLABRUoVlwwAAAA==
    stack: suspended
    startTime: '2026-12-31T12:30:01Z'
    state: succeeded
    steps:
    - op: create
      urn: urn:pulumi:dev::suspended::localfile:index:File::file
    - op: create
      urn: urn:pulumi:dev::suspended::pulumi:pulumi:Stack::suspended-dev
    type: up
- apiVersion: pulumi.com/v1
  kind: StackRun
  metadata:
    creationTimestamp: '2026-12-31T12:30:07Z'
    generation: 1
    labels:
      pulumi.com/lists-resources: 'true'
      pulumi.com/run-state: succeeded
      pulumi.com/run-type: up
      pulumi.com/stack-name: deleting
      pulumi.com/stack-uid: 97d1120a-4640-4fb3-97db-b8fa1d97cb68
    name: up-eb187d709802
    namespace: <namespace>
    ownerReferences:
    - apiVersion: pulumi.com/v1
      controller: true
      kind: Stack
      name: deleting
      uid: 97d1120a-4640-4fb3-97db-b8fa1d97cb68
    uid: 370bf906-aa4d-4238-9c16-59478b147517
  record:
    cause: the Stack is new
    commit: 1@sha256:8857c0b5813923aa5ff81ae4088789390b3ef720f2453dd27315366743679664
    counts:
      create: 2
    endTime: '2026-12-31T12:30:07Z'
    generation: 1
    log: H4sIAAAAAAACA52OQQrCMBBF93OKv7QUpdTdrMUDKB4gJKMEY1KSRjy+k9Luxb+ZP/Ae/NvkzOzjAzsn746J0ANTDfXleT3X2dgnnARp4F452CyrNZQOixOSNeHug7CPTj581or2/wGLU/YwjBv+255mLcpFSqrZSmGCpse4AUSnmnVMioxjIfoCxV1ehf4AAAA=
    resourceCount: 2
    resources: H4sIAAAAAAAAA4uOViotyrMqKM0pzc20SkktswISOaklmXnpVlY5+cmJOWmZOalWmXkpqRVWbiCmFUhASUcBjz6oKJQKLklMzkZI6wIVK8XqKOCzmLABQPuVYmMBsLbpdr4AAAA=
    stack: deleting
    startTime: '2026-12-31T12:30:02Z'
    state: succeeded
    steps:
    - op: create
      urn: urn:pulumi:dev::deleting::localfile:index:File::file
    - op: create
      urn: urn:pulumi:dev::deleting::pulumi:pulumi:Stack::deleting-dev
    type: up
- apiVersion: pulumi.com/v1
  kind: StackRun
  metadata:
    creationTimestamp: '2026-12-31T12:31:46Z'
    generation: 1
    labels:
      pulumi.com/lists-resources: 'true'
      pulumi.com/run-state: failed
      pulumi.com/run-type: up
      pulumi.com/stack-name: failed
      pulumi.com/stack-uid: 08ebbe7b-324c-4e98-a0c9-0d4040f752ed
    name: up-f54c7e16019e
    namespace: <namespace>
    ownerReferences:
    - apiVersion: pulumi.com/v1
      controller: true
      kind: Stack
      name: failed
      uid: 08ebbe7b-324c-4e98-a0c9-0d4040f752ed
    uid: 8563ab26-338a-4b39-9bb5-a584e0de64f6
  record:
    cause: the Stack is new
    commit: 1@sha256:55263d0b03a7c3cf74d2c1d24b92f20cdbb46e60d3ffb78f302fc85c17bb34ba
    counts:
      create: 3
    endTime: '2026-12-31T12:31:46Z'
    generation: 1
    log: H4sIAAAAAAACA52STW7CMBBG93OKWSZB/ATExqq6QhygVQ/g2hNkYWLkiRHHr0NcECJAYOU4et/TzJf87LVsTL3BTNMhFwA4QtwHG3ZGpOO7kWqLlTSW9DhSqDylzIxzPCWsU9JWkRCm1nQU6/iI7f0NmHRkJ7PyIf4b324jOVTfz5P3zgs8EXQ03LDAj8pZTf5zmiLPnUVxtnYtFcVw80tdJ2toPxolbIjlZsK24eWC8zhp2VlhZeSmdtwYxQL6jdlFmbcM9g8Ed/rK0t7X2ccVwRexC14Rd6ERzv//EoBV8HEpVwssGeAPIUhBQssCAAA=
    message: |-
      blocked: File exists: <folder>/blocked
      update failed
    reason: UpdateFailed
    resourceCount: 2
    resources: H4sIAAAAAAAAA4uOViotyrMqKM0pzc20Skkts7JKS8zMSU2xssrJT07MSQOyrTLzUlIrrNxATCuQgJKOAk5dUDEoFVySmJwNk9QFKlSK1VHAbSUhzUB7lWJjAYl2PD+0AAAA
    stack: failed
    startTime: '2026-12-31T12:31:44Z'
    state: failed
    steps:
    - op: create
      urn: urn:pulumi:dev::failed::localfile:index:File::blocked
    - op: create
      urn: urn:pulumi:dev::failed::localfile:index:File::file
    - op: create
      urn: urn:pulumi:dev::failed::pulumi:pulumi:Stack::failed-dev
    type: up
- apiVersion: pulumi.com/v1
  kind: StackRun
  metadata:
    creationTimestamp: '2026-12-31T12:30:11Z'
    generation: 1
    labels:
      pulumi.com/lists-resources: 'true'
      pulumi.com/run-state: succeeded
      pulumi.com/run-type: up
      pulumi.com/stack-name: settled
      pulumi.com/stack-uid: aeb028d4-4556-4a0d-bd5c-2174b142ab6c
    name: up-f5f433e8cfe2
    namespace: <namespace>
    ownerReferences:
    - apiVersion: pulumi.com/v1
      controller: true
      kind: Stack
      name: settled
      uid: aeb028d4-4556-4a0d-bd5c-2174b142ab6c
    uid: 759cfa87-45b0-4f09-9e20-6d3c186edbd7
  record:
    cause: the source is at 2@sha256:d78bb87fdba745b2eab305e9881bafd20451e9fa0c984e0c77d252e376f2fd15
    commit: 2@sha256:d78bb87fdba745b2eab305e9881bafd20451e9fa0c984e0c77d252e376f2fd15
    counts:
      update: 1
    endTime: '2026-12-31T12:30:11Z'
    generation: 1
    log: H4sIAAAAAAACA42OMQ7CMAxFd5/CIx1ALaNnxAFATBVDlLglIjhVkyCmnh23AiaGerGf5Pf1L4Mz2UuPG8fPigBQZyihPDx91jkbe8fEOQd2W33DsYjMDuCEGKI1ofOByYvjFx31xJmx/LLrVGHrfNcRTjZKZsnXNTI7dXf1/q++oijCiVMso+VEizBh801eWEnszUivDIcyat8ohE0CeAPw9zs1GgEAAA==
    resourceCount: 2
    resources: H4sIAAAAAAAAA4uOViotyrMqKM0pzc20Skkts7IqTi0pyUlNsbLKyU9OzEnLzEm1ysxLSa2wcgMxrUACSjoKuLVBBaFUcElicjZcVheoVClWRwGPrQS1A+1Wio0FAIkhVx+5AAAA
    stack: settled
    startTime: '2026-12-31T12:30:08Z'
    state: succeeded
    steps:
    - op: update
      properties:
      - content
      urn: urn:pulumi:dev::settled::localfile:index:File::file
    type: up
- apiVersion: pulumi.com/v1
  kind: StackRun
  metadata:
    creationTimestamp: '2026-12-31T12:30:07Z'
    generation: 1
    labels:
      pulumi.com/lists-resources: 'true'
      pulumi.com/run-state: succeeded
      pulumi.com/run-type: up
      pulumi.com/stack-name: stalled
      pulumi.com/stack-uid: 87b3a9fb-fecb-4495-95ea-65c0afbb104a
    name: up-fba7037284ba
    namespace: <namespace>
    ownerReferences:
    - apiVersion: pulumi.com/v1
      controller: true
      kind: Stack
      name: stalled
      uid: 87b3a9fb-fecb-4495-95ea-65c0afbb104a
    uid: 64aa80d6-fe49-409a-8b7c-c9608482c620
  record:
    cause: the Stack is new
    commit: 1@sha256:3d4e558404385517c4956c4524491a37aa3c1a1923075e9b305ab8a87163a018
    counts:
      create: 2
    endTime: '2026-12-31T12:30:07Z'
    generation: 1
    log: H4sIAAAAAAACA52OQQrCMBBF93OKv7QUpdbdrMUDKB4gJKMEx6Q0iXh8E2n34t/MH3gP/nVyJvtwx8bJq2Mi9MBUtDw9L+eSjX0gZaMqblsx2FkWaUgdvopGa/TmVdgHJ28+1Yr2/wGLq+xu2K/4T3OaNDbjLCmW2UpiQk2PcQWIjmWuW2JgHBLRB5uHQfX8AAAA
    resourceCount: 2
    resources: H4sIAAAAAAAAA4uOViotyrMqKM0pzc20Skkts7IqLknMyUlNsbLKyU9OzEnLzEm1ysxLSa2wcgMxrUACSjoKuLVBBaFUcElicjZcVheoVClWRwGPrQS1A+1Wio0FAJUVQKW5AAAA
    stack: stalled
    startTime: '2026-12-31T12:30:02Z'
    state: succeeded
    steps:
    - op: create
      urn: urn:pulumi:dev::stalled::localfile:index:File::file
    - op: create
      urn: urn:pulumi:dev::stalled::pulumi:pulumi:Stack::stalled-dev
    type: up
