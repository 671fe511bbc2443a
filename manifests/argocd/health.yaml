# Argo CD health checks for Programs and Stacks. To install them, run:
#   kubectl -n argocd patch configmap argocd-cm --patch-file manifests/argocd/health.yaml
data:
  resource.customizations.health.pulumi.com_Program: &health |
    local status = obj.status or {}
    local holding, ready = {}, {}
    for _, condition in ipairs(status.conditions or {}) do
      if condition.status == "True" then holding[condition.type] = condition end
      if condition.type == "Ready" then ready = condition end
    end
    local function health(word, condition)
      return {status = word, message = condition.message}
    end

    if status.observedGeneration ~= obj.metadata.generation or not ready.status then
      return health("Progressing", {message = "Waiting for flumi"})
    elseif holding.Stalled then
      return health("Degraded", holding.Stalled)
    elseif obj.spec and obj.spec.suspend and not status.currentUpdate then
      return health("Suspended", ready)
    elseif ready.reason == "AwaitingApproval" then
      return health("Suspended", ready)
    elseif holding.Ready then
      return health("Healthy", ready)
    end
    return health("Progressing", ready)
  resource.customizations.health.pulumi.com_Stack: *health
