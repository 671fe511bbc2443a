# Argo CD health checks for Programs and Stacks. To install them, run:
#   kubectl -n argocd patch configmap argocd-cm --patch-file manifests/argocd/health.yaml
data:
  resource.customizations.health.pulumi.com_Program: &health |
    local status = obj.status or {}
    local holding = {}
    local ready = nil
    for _, condition in ipairs(status.conditions or {}) do
      if condition.status == "True" then holding[condition.type] = condition end
      if condition.type == "Ready" then ready = condition end
    end
    if status.observedGeneration ~= obj.metadata.generation or not ready then
      return {status = "Progressing", message = "Waiting for flumi"}
    end

    local cause = holding.Stalled or holding.Reconciling or ready
    local rests = {AwaitingApproval = true, AwaitingWindow = true, Rejected = true}
    local health = "Progressing"
    if holding.Stalled then
      health = "Degraded"
    elseif obj.spec and obj.spec.suspend and not status.currentUpdate then
      health = "Suspended"
    elseif rests[cause.reason] then
      health = "Suspended"
    elseif holding.Ready and not obj.metadata.deletionTimestamp then
      health = "Healthy"
    end
    return {status = health, message = cause.message}
  resource.customizations.health.pulumi.com_Stack: *health
