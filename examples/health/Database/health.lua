if obj.status == nil or obj.status.observedGeneration ~= obj.metadata.generation then
  return { status = "Progressing", message = "waiting for the operator" }
end
if obj.status.error ~= nil then
  return { status = "Degraded", message = obj.status.error }
end
return { status = "Healthy" }
