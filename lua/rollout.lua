-- truce: health of an Argo Rollout. Needs no useOpenLibs.
-- "truce generate argocd-cm --merge" replaces a script that starts with the line above.

-- Fields are read through these, so that no object can make the script raise.
local function map(value) return type(value) == "table" and value or {} end
local function text(value) return type(value) == "string" and value ~= "" and value or nil end
local function number(value)
  return (type(value) == "number" or type(value) == "string") and tonumber(value) or nil
end

local metadata, spec, status = map(obj.metadata), map(obj.spec), map(obj.status)
local annotations = map(metadata.annotations)
local canary, blueGreen = map(map(spec.strategy).canary), map(spec.strategy).blueGreen
local steps, stepIndex = map(canary.steps), number(status.currentStepIndex) or 0
local step = map(steps[stepIndex + 1])
local phase = text(status.phase)

local function verdict(health, message) return { status = health, message = message } end

local function condition(field, value)
  for _, item in ipairs(map(status.conditions)) do
    if map(item)[field] == value then return item end
  end
  return nil
end

local function generationObserved()
  local observed, generation = number(status.observedGeneration), number(metadata.generation)
  if observed ~= nil and observed == generation then return true end
  -- Rollouts 0.9 wrote a hash here, and no phase. Beside a phase, such a value
  -- has no known age, which is no reason to hide Degraded.
  return (phase == nil or phase == "Degraded") and text(status.observedGeneration) ~= nil
    and (observed == nil or observed > (generation or 0))
end

local function workloadObserved()
  local generation = number(annotations["rollout.argoproj.io/workload-generation"])
  return spec.workloadRef == nil or generation == nil
    or generation == number(status.workloadObservedGeneration)
end

-- atStep puts "Step 2 of 5, weight 20%: " before a message during a canary.
local function atStep(message)
  if next(step) == nil then return message end
  local weight = 0
  for index = 1, stepIndex + 1 do weight = number(map(steps[index]).setWeight) or weight end
  weight = number(map(map(map(status.canary).weights).canary).weight) or weight
  local total = number(map(canary.trafficRouting).maxTrafficWeight) or 100
  local share = weight .. (total == 100 and "%" or " of " .. total)
  return "Step " .. (stepIndex + 1) .. " of " .. #steps .. ", weight " .. share .. ": " .. message
end

-- pause says why the Rollout is paused, and whether it waits for a person's go-ahead.
local function pause()
  local reasons = {}
  for _, item in ipairs(map(status.pauseConditions)) do reasons[text(map(item).reason) or ""] = true end
  if reasons.InconclusiveAnalysisRun then return "analysis was inconclusive; promote or abort", false end
  if reasons.InconclusiveExperiment then return "experiment was inconclusive; promote or abort", false end
  if spec.paused == true then return "manual pause (spec.paused), waiting to be resumed", true end
  if reasons.CanaryPauseStep and step.pause ~= nil then
    local duration = map(step.pause).duration
    if duration == nil then return "manual pause, waiting to be promoted", true end
    return "timed pause of " .. tostring(duration) .. (number(duration) and "s" or ""), false
  end
  if reasons.BlueGreenPause then
    local seconds = number(map(blueGreen).autoPromotionSeconds)
    if map(blueGreen).autoPromotionEnabled == false then return "manual pause, waiting to be promoted", true end
    if seconds ~= nil then return "timed pause of " .. seconds .. "s before promotion", false end
  end
  if next(reasons) ~= nil then return "paused", false end
  return nil, false
end

-- unfinished says what a release still waits for, in the controller's order.
local function unfinished()
  local updated, available = number(status.updatedReplicas) or 0, number(status.availableReplicas) or 0
  local desired, hash = number(spec.replicas) or 1, text(status.currentPodHash)
  local stable = text(status.stableRS) or text(map(status.canary).stableRS)
  if hash == nil then return "waiting for the first ReplicaSet" end
  if text(spec.restartAt) and spec.restartAt ~= status.restartedAt then return "restarting pods" end
  if step.analysis ~= nil then return "waiting for the analysis" end
  if step.experiment ~= nil then return "waiting for the experiment" end
  if next(step) ~= nil then return "waiting for the step to complete" end
  if updated < desired then return updated .. " of " .. desired .. " replicas are updated" end
  if available < updated then return available .. " of " .. updated .. " updated replicas are available" end
  if blueGreen ~= nil then
    if map(status.blueGreen).activeSelector ~= hash then return "waiting to switch the active Service" end
    if stable ~= nil and stable ~= hash then return "waiting for the checks after promotion" end
    return nil
  end
  if canary.trafficRouting == nil and (number(status.replicas) or 0) > updated then
    return "waiting for old replicas to stop"
  end
  if stable ~= hash then return "waiting for the new revision to become stable" end
  return nil
end

-- A stale Degraded would fail the sync of the very commit that fixes it.
if not generationObserved() then
  return verdict("Progressing", "waiting for the controller to see the new spec")
end

-- An invalid spec stops the controller before it records the workload's generation.
local invalid = condition("type", "InvalidSpec")
if invalid then return verdict("Degraded", text(invalid.message) or "the spec is invalid") end
if not workloadObserved() then
  return verdict("Progressing", "waiting for the controller to see the new workload")
end

-- Abort, retry and promote patch the status, and the phase follows later.
local aborted, timedOut = condition("reason", "RolloutAborted"), condition("reason", "ProgressDeadlineExceeded")
if aborted and status.abort ~= true and status.abortedAt ~= nil then
  return verdict("Progressing", "retrying after an abort")
end
if phase == "Degraded" or aborted or timedOut then
  local cause = text(map(aborted or timedOut).message) or text(status.message)
  return verdict("Degraded", cause or "the controller reports Degraded")
end
if status.abort == true then return verdict("Degraded", "an abort was requested") end

local reason, openEnded = pause()
if reason ~= nil then
  local serving = map(condition("type", "Available")).status ~= "False"
  local optedIn = annotations["truce.gitops/paused-is-healthy"] == "true"
  return verdict(openEnded and serving and optedIn and "Healthy" or "Suspended", atStep(reason))
end
if status.controllerPause == true then return verdict("Progressing", atStep("resuming after a pause")) end
if phase == "Paused" then return verdict("Suspended", atStep(text(status.message) or "paused")) end

if phase == "Healthy" or (phase == nil and unfinished() == nil) then return verdict("Healthy", "") end
return verdict("Progressing", atStep(unfinished() or text(status.message) or "waiting for the controller"))
