-- truce: health of an AnalysisRun. Needs no useOpenLibs.
-- "truce generate argocd-cm --merge" replaces a script that starts with the line above.

local verdicts = {
  Running = { status = "Progressing", message = "the analysis is running" },
  Successful = { status = "Healthy", message = "the analysis succeeded" },
  Failed = { status = "Degraded", message = "the analysis failed" },
  Error = { status = "Degraded", message = "the analysis could not measure" },
  -- The phase is final, so any verdict that waits would hold a sync for ever.
  Inconclusive = { status = "Degraded", message = "the analysis was inconclusive" },
}

local status = type(obj.status) == "table" and obj.status or {}
local verdict = verdicts[status.phase or ""] or { status = "Progressing", message = "waiting for the analysis to start" }
if type(status.message) == "string" and status.message ~= "" then
  verdict.message = verdict.message .. ": " .. status.message
end
return verdict
