-- truce: health of an Experiment. Needs no useOpenLibs.
-- "truce generate argocd-cm --merge" replaces a script that starts with the line above.

local verdicts = {
  Running = { status = "Progressing", message = "the experiment is running" },
  Successful = { status = "Healthy", message = "the experiment succeeded" },
  Failed = { status = "Degraded", message = "the experiment failed" },
  Error = { status = "Degraded", message = "the experiment could not run" },
  -- The phase is final, so any verdict that waits would hold a sync for ever.
  Inconclusive = { status = "Degraded", message = "the experiment was inconclusive" },
}

local status = type(obj.status) == "table" and obj.status or {}
local verdict = verdicts[status.phase or ""] or { status = "Progressing", message = "waiting for the experiment to start" }
if type(status.message) == "string" and status.message ~= "" then
  verdict.message = verdict.message .. ": " .. status.message
end
return verdict
