# Written by tests/compatibility/capture.py. Do not edit.
- apiVersion: pulumi.com/v1
  kind: Program
  metadata:
    creationTimestamp: '2026-12-27T11:14:24Z'
    generation: 1
    name: deleting
    namespace: <namespace>
    uid: 9e60644a-0ec7-4523-af86-80e5fbcf80e8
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
      lastUpdateTime: '2026-12-27T11:14:24Z'
      path: programs/<namespace>/deleting/bac0a1d8626611243b1332c34b454e1f17c165a5081b37473b96a0047a091b3c.tar.gz
      revision: 1@sha256:8857c0b5813923aa5ff81ae4088789390b3ef720f2453dd27315366743679664
      size: 253
      url: <file-server>/programs/<namespace>/deleting/bac0a1d8626611243b1332c34b454e1f17c165a5081b37473b96a0047a091b3c.tar.gz
    conditions:
    - lastTransitionTime: '2026-12-27T11:14:24Z'
      message: serving revision 1@sha256:8857c0b58139
      observedGeneration: 1
      reason: Succeeded
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-27T11:14:24Z'
      message: serving revision 1@sha256:8857c0b58139
      observedGeneration: 1
      reason: Succeeded
      status: 'True'
      type: ArtifactInStorage
    observedGeneration: 1
- apiVersion: pulumi.com/v1
  kind: Program
  metadata:
    creationTimestamp: '2026-12-27T11:15:14Z'
    generation: 1
    name: failed
    namespace: <namespace>
    uid: 8c0c622a-fe91-472f-89ed-e20a1dc39a46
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
      lastUpdateTime: '2026-12-27T11:15:14Z'
      path: programs/<namespace>/failed/0ec1134976054e9774c4dc650619a601b5ae6b8d517325c0c2ab168f717fc851.tar.gz
      revision: 1@sha256:55263d0b03a7c3cf74d2c1d24b92f20cdbb46e60d3ffb78f302fc85c17bb34ba
      size: 275
      url: <file-server>/programs/<namespace>/failed/0ec1134976054e9774c4dc650619a601b5ae6b8d517325c0c2ab168f717fc851.tar.gz
    conditions:
    - lastTransitionTime: '2026-12-27T11:15:14Z'
      message: serving revision 1@sha256:55263d0b03a7
      observedGeneration: 1
      reason: Succeeded
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-27T11:15:14Z'
      message: serving revision 1@sha256:55263d0b03a7
      observedGeneration: 1
      reason: Succeeded
      status: 'True'
      type: ArtifactInStorage
    observedGeneration: 1
- apiVersion: pulumi.com/v1
  kind: Program
  metadata:
    creationTimestamp: '2026-12-27T11:14:53Z'
    generation: 1
    name: invalid
    namespace: <namespace>
    uid: 8bdd6918-2093-467d-8e36-85349997b6a5
  program:
    resorces: {}
  status:
    conditions:
    - lastTransitionTime: '2026-12-27T11:14:53Z'
      message: 'unknown key "resorces" in program: did you mean "resources"?'
      observedGeneration: 1
      reason: InvalidProgram
      status: 'False'
      type: Ready
    - lastTransitionTime: '2026-12-27T11:14:53Z'
      message: 'unknown key "resorces" in program: did you mean "resources"?'
      observedGeneration: 1
      reason: InvalidProgram
      status: 'True'
      type: Stalled
    observedGeneration: 1
- apiVersion: pulumi.com/v1
  kind: Program
  metadata:
    creationTimestamp: '2026-12-27T11:15:05Z'
    generation: 1
    name: mid-run
    namespace: <namespace>
    uid: 51eacd6c-3310-4ca4-95cd-1a901da83849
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
      lastUpdateTime: '2026-12-27T11:15:05Z'
      path: programs/<namespace>/mid-run/2b9f18037ac43e4fa24a22fef3613c8af0b9cdc6f5138c533cf4588c693b5762.tar.gz
      revision: 1@sha256:81ad9fb97604178abd348b2a24bda717cbeeb8008ecaf7ceb47f17ca9c3c8fc1
      size: 274
      url: <file-server>/programs/<namespace>/mid-run/2b9f18037ac43e4fa24a22fef3613c8af0b9cdc6f5138c533cf4588c693b5762.tar.gz
    conditions:
    - lastTransitionTime: '2026-12-27T11:15:05Z'
      message: serving revision 1@sha256:81ad9fb97604
      observedGeneration: 1
      reason: Succeeded
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-27T11:15:05Z'
      message: serving revision 1@sha256:81ad9fb97604
      observedGeneration: 1
      reason: Succeeded
      status: 'True'
      type: ArtifactInStorage
    observedGeneration: 1
- apiVersion: pulumi.com/v1
  kind: Program
  metadata:
    creationTimestamp: '2026-12-27T11:14:24Z'
    generation: 2
    name: settled
    namespace: <namespace>
    uid: 4b694c57-33c1-4f59-a59a-100e8ad9eeaa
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
      lastUpdateTime: '2026-12-27T11:14:48Z'
      path: programs/<namespace>/settled/c6c52e420fd632d09046daf718d5cac25c997d764f3a51312d020dfee77ce308.tar.gz
      revision: 2@sha256:d78bb87fdba745b2eab305e9881bafd20451e9fa0c984e0c77d252e376f2fd15
      size: 253
      url: <file-server>/programs/<namespace>/settled/c6c52e420fd632d09046daf718d5cac25c997d764f3a51312d020dfee77ce308.tar.gz
    conditions:
    - lastTransitionTime: '2026-12-27T11:14:24Z'
      message: serving revision 2@sha256:d78bb87fdba7
      observedGeneration: 2
      reason: Succeeded
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-27T11:14:24Z'
      message: serving revision 2@sha256:d78bb87fdba7
      observedGeneration: 2
      reason: Succeeded
      status: 'True'
      type: ArtifactInStorage
    observedGeneration: 2
- apiVersion: pulumi.com/v1
  kind: Program
  metadata:
    creationTimestamp: '2026-12-27T11:14:24Z'
    generation: 1
    name: stalled
    namespace: <namespace>
    uid: f2f557d3-4c90-4a04-9fa0-7703652ad893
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
      lastUpdateTime: '2026-12-27T11:14:24Z'
      path: programs/<namespace>/stalled/cf4ef60ff9f38f51e84202f04301049af986b06649c33b7259ed1d59110b3e70.tar.gz
      revision: 1@sha256:3d4e558404385517c4956c4524491a37aa3c1a1923075e9b305ab8a87163a018
      size: 252
      url: <file-server>/programs/<namespace>/stalled/cf4ef60ff9f38f51e84202f04301049af986b06649c33b7259ed1d59110b3e70.tar.gz
    conditions:
    - lastTransitionTime: '2026-12-27T11:14:24Z'
      message: serving revision 1@sha256:3d4e55840438
      observedGeneration: 1
      reason: Succeeded
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-27T11:14:24Z'
      message: serving revision 1@sha256:3d4e55840438
      observedGeneration: 1
      reason: Succeeded
      status: 'True'
      type: ArtifactInStorage
    observedGeneration: 1
- apiVersion: pulumi.com/v1
  kind: Program
  metadata:
    creationTimestamp: '2026-12-27T11:14:24Z'
    generation: 1
    name: suspended
    namespace: <namespace>
    uid: 9a22eedd-afdd-437e-9b3a-22416c3bbdf3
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
      lastUpdateTime: '2026-12-27T11:14:24Z'
      path: programs/<namespace>/suspended/b82d1a0ff4d6ab8c6137718d44bc8cfdc4a483f4341cc530370b5330e30370d1.tar.gz
      revision: 1@sha256:7c37a67d0c50569a9091fd2d3eb21e3a8219031e7007791edcf56fc7a98ba94b
      size: 254
      url: <file-server>/programs/<namespace>/suspended/b82d1a0ff4d6ab8c6137718d44bc8cfdc4a483f4341cc530370b5330e30370d1.tar.gz
    conditions:
    - lastTransitionTime: '2026-12-27T11:14:24Z'
      message: serving revision 1@sha256:7c37a67d0c50
      observedGeneration: 1
      reason: Succeeded
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-27T11:14:24Z'
      message: serving revision 1@sha256:7c37a67d0c50
      observedGeneration: 1
      reason: Succeeded
      status: 'True'
      type: ArtifactInStorage
    observedGeneration: 1
- apiVersion: pulumi.com/v1
  kind: Stack
  metadata:
    creationTimestamp: '2026-12-27T11:14:24Z'
    deletionGracePeriodSeconds: 0
    deletionTimestamp: '2026-12-27T11:15:24Z'
    finalizers:
    - finalizer.stack.pulumi.com
    generation: 2
    name: deleting
    namespace: <namespace>
    uid: 3411b2dc-0305-4e30-93ac-c15660dbf25d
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
    - lastTransitionTime: '2026-12-27T11:15:24Z'
      message: starting pod deleting-workspace-0410217685
      observedGeneration: 2
      reason: NotReadyInProgress
      status: 'False'
      type: Ready
    - lastTransitionTime: '2026-12-27T11:15:24Z'
      message: starting pod deleting-workspace-0410217685
      observedGeneration: 2
      reason: StackProcessing
      status: 'True'
      type: Reconciling
    history:
    - changes:
        create: 2
      commit: 1@sha256:8857c0b5813923aa5ff81ae4088789390b3ef720f2453dd27315366743679664
      endTime: '2026-12-27T11:14:47Z'
      name: up-ed33655a5055
      startTime: '2026-12-27T11:14:36Z'
      state: succeeded
      type: up
    identity:
      backend: file://<folder>/state
      backendDigest: <backend-digest>
      project: deleting
      runtime: yaml
      stack: dev
    lastUpdate:
      failures: 0
      generation: 1
      lastAttemptedCommit: 1@sha256:8857c0b5813923aa5ff81ae4088789390b3ef720f2453dd27315366743679664
      lastResyncTime: '2026-12-27T11:14:47Z'
      lastSuccessfulCommit: 1@sha256:8857c0b5813923aa5ff81ae4088789390b3ef720f2453dd27315366743679664
      name: up-ed33655a5055
      podUid: b5759c62-b018-4244-b514-44bb1741a233
      state: succeeded
      type: up
    observedGeneration: 2
    outputs:
      password: '[secret]'
      size: 3
    projectInfo:
      name: deleting
      runtime: yaml
- apiVersion: pulumi.com/v1
  kind: Stack
  metadata:
    creationTimestamp: '2026-12-27T11:15:14Z'
    finalizers:
    - finalizer.stack.pulumi.com
    generation: 1
    name: failed
    namespace: <namespace>
    uid: f5dcd0ca-f05f-43bd-bf09-6635660669ad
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
    - lastTransitionTime: '2026-12-27T11:15:14Z'
      message: |-
        blocked: File exists: <folder>/blocked
        update failed
        File exists: <folder>/blocked
        error: update failed (failure 1; next attempt at 2026-12-27T11:15:30Z)
      observedGeneration: 1
      reason: NotReadyInProgress
      status: 'False'
      type: Ready
    - lastTransitionTime: '2026-12-27T11:15:14Z'
      message: |-
        blocked: File exists: <folder>/blocked
        update failed
        File exists: <folder>/blocked
        error: update failed (failure 1; next attempt at 2026-12-27T11:15:30Z)
      observedGeneration: 1
      reason: RetryingAfterFailure
      status: 'True'
      type: Reconciling
    history:
    - commit: 1@sha256:55263d0b03a7c3cf74d2c1d24b92f20cdbb46e60d3ffb78f302fc85c17bb34ba
      endTime: '2026-12-27T11:15:24Z'
      name: up-37d5f9a8e1ed
      startTime: '2026-12-27T11:15:21Z'
      state: failed
      type: up
    identity:
      backend: file://<folder>/state
      backendDigest: <backend-digest>
      project: failed
      runtime: yaml
      stack: dev
    lastUpdate:
      failures: 1
      generation: 1
      lastAttemptedCommit: 1@sha256:55263d0b03a7c3cf74d2c1d24b92f20cdbb46e60d3ffb78f302fc85c17bb34ba
      lastResyncTime: '2026-12-27T11:15:24Z'
      lastSuccessfulCommit: ''
      message: |-
        blocked: File exists: <folder>/blocked
        update failed
        File exists: <folder>/blocked
        error: update failed
      name: up-37d5f9a8e1ed
      nextAttemptTime: '2026-12-27T11:15:30Z'
      podUid: 307c52a5-bb9c-4c4c-8a4b-4fc1e5004657
      reason: UpdateFailed
      state: failed
      type: up
    observedGeneration: 1
- apiVersion: pulumi.com/v1
  kind: Stack
  metadata:
    creationTimestamp: '2026-12-27T11:14:53Z'
    finalizers:
    - finalizer.stack.pulumi.com
    generation: 1
    name: invalid
    namespace: <namespace>
    uid: 47d04d20-0831-4d6a-a4fd-fe8b7b42fed8
  spec:
    backend: file://<folder>/state
    destroyOnFinalize: true
    programRef:
      name: invalid
    stack: dev
  status:
    conditions:
    - lastTransitionTime: '2026-12-27T11:14:53Z'
      message: 'Program invalid is stalled: unknown key "resorces" in program: did you mean "resources"?'
      observedGeneration: 1
      reason: NotReadyStalled
      status: 'False'
      type: Ready
    - lastTransitionTime: '2026-12-27T11:14:53Z'
      message: 'Program invalid is stalled: unknown key "resorces" in program: did you mean "resources"?'
      observedGeneration: 1
      reason: SourceUnavailable
      status: 'True'
      type: Stalled
    observedGeneration: 1
- apiVersion: pulumi.com/v1
  kind: Stack
  metadata:
    creationTimestamp: '2026-12-27T11:15:05Z'
    finalizers:
    - finalizer.stack.pulumi.com
    generation: 1
    name: mid-run
    namespace: <namespace>
    uid: a6ddc30b-a698-494d-9e6f-728211166296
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
    - lastTransitionTime: '2026-12-27T11:15:05Z'
      message: running up-87a4a6bcc53a of revision 1@sha256:81ad9fb97604178abd348b2a24bda717cbeeb8008ecaf7ceb47f17ca9c3c8fc1
      observedGeneration: 1
      reason: NotReadyInProgress
      status: 'False'
      type: Ready
    - lastTransitionTime: '2026-12-27T11:15:05Z'
      message: running up-87a4a6bcc53a of revision 1@sha256:81ad9fb97604178abd348b2a24bda717cbeeb8008ecaf7ceb47f17ca9c3c8fc1
      observedGeneration: 1
      reason: StackProcessing
      status: 'True'
      type: Reconciling
    currentUpdate:
      commit: 1@sha256:81ad9fb97604178abd348b2a24bda717cbeeb8008ecaf7ceb47f17ca9c3c8fc1
      generation: 1
      lockHolder: host (pid 18508)
      name: up-87a4a6bcc53a
      podUid: 91b1d472-8746-4949-bcfa-cbbd2c2699ce
      startTime: '2026-12-27T11:15:11Z'
      type: up
    identity:
      backend: file://<folder>/state
      backendDigest: <backend-digest>
      project: mid-run
      runtime: yaml
      stack: dev
    observedGeneration: 1
- apiVersion: pulumi.com/v1
  kind: Stack
  metadata:
    annotations:
      pulumi.com/reconciliation-request: request-c1ae56fd
    creationTimestamp: '2026-12-27T11:14:24Z'
    finalizers:
    - finalizer.stack.pulumi.com
    generation: 1
    name: settled
    namespace: <namespace>
    uid: b8487645-c98a-4ce5-9381-bd15735af2f4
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
    - lastTransitionTime: '2026-12-27T11:15:04Z'
      message: deployed revision 2@sha256:d78bb87fdba745b2eab305e9881bafd20451e9fa0c984e0c77d252e376f2fd15
      observedGeneration: 1
      reason: ProcessingCompleted
      status: 'True'
      type: Ready
    history:
    - changes:
        same: 2
      commit: 2@sha256:d78bb87fdba745b2eab305e9881bafd20451e9fa0c984e0c77d252e376f2fd15
      endTime: '2026-12-27T11:15:04Z'
      name: up-b7017a014c4e
      startTime: '2026-12-27T11:15:00Z'
      state: succeeded
      type: up
    - changes:
        same: 1
        update: 1
      commit: 2@sha256:d78bb87fdba745b2eab305e9881bafd20451e9fa0c984e0c77d252e376f2fd15
      endTime: '2026-12-27T11:14:53Z'
      name: up-2ce9935db557
      startTime: '2026-12-27T11:14:48Z'
      state: succeeded
      type: up
    - changes:
        create: 2
      commit: 1@sha256:0ff4ef934de88692404b8125fbd64672ad09280529361af631eebefef80ab6cd
      endTime: '2026-12-27T11:14:47Z'
      name: up-5bb86536ee95
      startTime: '2026-12-27T11:14:36Z'
      state: succeeded
      type: up
    identity:
      backend: file://<folder>/state
      backendDigest: <backend-digest>
      project: settled
      runtime: yaml
      stack: dev
    lastUpdate:
      failures: 0
      generation: 1
      lastAttemptedCommit: 2@sha256:d78bb87fdba745b2eab305e9881bafd20451e9fa0c984e0c77d252e376f2fd15
      lastResyncTime: '2026-12-27T11:15:04Z'
      lastSuccessfulCommit: 2@sha256:d78bb87fdba745b2eab305e9881bafd20451e9fa0c984e0c77d252e376f2fd15
      name: up-b7017a014c4e
      podUid: 671b6d02-cca6-4ff7-8ac0-28b060f83ec9
      reconcileRequest: request-c1ae56fd
      state: succeeded
      type: up
    observedGeneration: 1
    observedReconcileRequest: request-c1ae56fd
    outputs:
      password: '[secret]'
      size: 3
    outputsSecret:
      name: settled-outputs
      uid: 072cb746-d18e-42e7-bbb3-8c82a07450a2
    projectInfo:
      name: settled
      runtime: yaml
- apiVersion: pulumi.com/v1
  kind: Stack
  metadata:
    creationTimestamp: '2026-12-27T11:14:24Z'
    finalizers:
    - finalizer.stack.pulumi.com
    generation: 2
    name: stalled
    namespace: <namespace>
    uid: ed7ae3e9-efe9-4a97-b7ad-068c9fa4be3b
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
    - lastTransitionTime: '2026-12-27T11:14:53Z'
      message: this Stack manages stack dev of project stalled in file://<folder>/state, but would now run stack renamed of project stalled in file://<folder>/state. Change it back; or, to leave the old stack as it is, delete this Stack with destroyOnFinalize off and create it again
      observedGeneration: 2
      reason: NotReadyStalled
      status: 'False'
      type: Ready
    - lastTransitionTime: '2026-12-27T11:14:53Z'
      message: this Stack manages stack dev of project stalled in file://<folder>/state, but would now run stack renamed of project stalled in file://<folder>/state. Change it back; or, to leave the old stack as it is, delete this Stack with destroyOnFinalize off and create it again
      observedGeneration: 2
      reason: IdentityChanged
      status: 'True'
      type: Stalled
    history:
    - commit: 1@sha256:3d4e558404385517c4956c4524491a37aa3c1a1923075e9b305ab8a87163a018
      endTime: '2026-12-27T11:14:53Z'
      name: up-80d7e67965ef
      startTime: '2026-12-27T11:14:53Z'
      state: failed
      type: up
    - changes:
        create: 2
      commit: 1@sha256:3d4e558404385517c4956c4524491a37aa3c1a1923075e9b305ab8a87163a018
      endTime: '2026-12-27T11:14:47Z'
      name: up-56ed500e58f3
      startTime: '2026-12-27T11:14:35Z'
      state: succeeded
      type: up
    identity:
      backend: file://<folder>/state
      backendDigest: <backend-digest>
      project: stalled
      runtime: yaml
      stack: dev
    lastUpdate:
      failures: 1
      generation: 2
      lastAttemptedCommit: 1@sha256:3d4e558404385517c4956c4524491a37aa3c1a1923075e9b305ab8a87163a018
      lastResyncTime: '2026-12-27T11:14:53Z'
      lastSuccessfulCommit: 1@sha256:3d4e558404385517c4956c4524491a37aa3c1a1923075e9b305ab8a87163a018
      message: this Stack manages stack dev of project stalled in file://<folder>/state, but would now run stack renamed of project stalled in file://<folder>/state. Change it back; or, to leave the old stack as it is, delete this Stack with destroyOnFinalize off and create it again
      name: up-80d7e67965ef
      podUid: d27481ce-708a-4355-af5b-d684d18da38d
      reason: IdentityChanged
      state: failed
      type: up
    observedGeneration: 2
    outputs:
      password: '[secret]'
      size: 3
    projectInfo:
      name: stalled
      runtime: yaml
- apiVersion: pulumi.com/v1
  kind: Stack
  metadata:
    creationTimestamp: '2026-12-27T11:14:24Z'
    finalizers:
    - finalizer.stack.pulumi.com
    generation: 2
    name: suspended
    namespace: <namespace>
    uid: c9083239-2564-43cd-80ac-a2fa3a64539a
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
    - lastTransitionTime: '2026-12-27T11:14:53Z'
      message: suspended, although the Stack was edited
      observedGeneration: 2
      reason: Suspended
      status: 'False'
      type: Ready
    history:
    - changes:
        create: 2
      commit: 1@sha256:7c37a67d0c50569a9091fd2d3eb21e3a8219031e7007791edcf56fc7a98ba94b
      endTime: '2026-12-27T11:14:48Z'
      name: up-a6ef729caa59
      startTime: '2026-12-27T11:14:36Z'
      state: succeeded
      type: up
    identity:
      backend: file://<folder>/state
      backendDigest: <backend-digest>
      project: suspended
      runtime: yaml
      stack: dev
    lastUpdate:
      failures: 0
      generation: 1
      lastAttemptedCommit: 1@sha256:7c37a67d0c50569a9091fd2d3eb21e3a8219031e7007791edcf56fc7a98ba94b
      lastResyncTime: '2026-12-27T11:14:48Z'
      lastSuccessfulCommit: 1@sha256:7c37a67d0c50569a9091fd2d3eb21e3a8219031e7007791edcf56fc7a98ba94b
      name: up-a6ef729caa59
      podUid: d50ca5c7-818d-4478-a833-5da40945d01b
      state: succeeded
      type: up
    observedGeneration: 2
    outputs:
      password: '[secret]'
      size: 3
    projectInfo:
      name: suspended
      runtime: yaml
- apiVersion: v1
  kind: Secret
  metadata:
    name: settled-outputs
    namespace: <namespace>
    uid: 072cb746-d18e-42e7-bbb3-8c82a07450a2
    creationTimestamp: '2026-12-27T11:14:47Z'
    ownerReferences:
    - apiVersion: pulumi.com/v1
      kind: Stack
      name: settled
      uid: b8487645-c98a-4ce5-9381-bd15735af2f4
      controller: true
  data:
    password: bm90LWEtcmVhbC1wYXNzd29yZA==
    size: Mw==
  type: Opaque
