package check

import "github.com/truce-gitops/truce/ignorediff/finding"

var unknownRouter = rule{
	id:      finding.UnknownRouter,
	summary: "A Rollout names a traffic router plugin that truce does not know.",
	cause: `truce cannot tell which objects that plugin writes to, so it neither checks nor protects them. The Rollout's
Services and its other routers are still checked. [Routers](../routers.md) lists the known plugins.`,
	remedy: `If this is a known plugin under another name, register it under its usual one. Otherwise write ignore rules
for the plugin's objects yourself, and suppress the finding.`,
}
