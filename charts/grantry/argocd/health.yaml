# Health checks for Grantry's resources, as a patch for Argo CD's ConfigMap:
#   kubectl patch configmap argocd-cm --namespace argocd --patch-file charts/grantry/argocd/health.yaml
data:
  resource.customizations.health.grantry.dev_City: &health |
    local status = obj.status or {}
    local healths = {Ready = "Healthy", Reconciling = "Progressing", Stalled = "Degraded"}
    if status.observedGeneration == obj.metadata.generation then
      for _, condition in ipairs(status.conditions or {}) do
        local health = condition.status == "True" and healths[condition.type]
        if health then
          if status.phase == "Failed" or status.phase == "Overcommitted" then
            health = "Degraded"
          elseif status.phase == "Suspended" and health ~= "Degraded" then
            health = "Suspended"
          end
          return {status = health, message = condition.message}
        end
      end
    end
    return {status = "Progressing", message = "Waits for Grantry's controller."}
  resource.customizations.health.grantry.dev_Lab: *health
  resource.customizations.health.grantry.dev_Call: *health
  resource.customizations.health.grantry.dev_Proposal: *health
  resource.customizations.health.grantry.dev_Grant: *health
  resource.customizations.health.grantry.dev_ResearchRun: *health
  resource.customizations.health.grantry.dev_ResearchTask: *health
