package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/truce-gitops/truce/ignorediff/router"
	"github.com/truce-gitops/truce/internal/manifest"
)

const crowdedApp = `
{apiVersion: v1, kind: Service, metadata: {name: first}, spec: {}}
---
{apiVersion: v1, kind: Service, metadata: {name: second}, spec: {}}
---
{apiVersion: v1, kind: Service, metadata: {name: hook, annotations: {argocd.argoproj.io/hook: PostSync}}, spec: {}}
---
{apiVersion: v1, kind: Service, metadata: {name: stable}, spec: {}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: pods}, spec: {}}
---
{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: web}, spec: {workloadRef: {name: pods}, strategy: {canary: {stableService: stable}}}}
`

func TestUnpackRelevant(t *testing.T) {
	// names lists what is left, with a plus on each object that is whole.
	names := func(text string, forApp bool) string {
		objects, err := manifest.Parse("f", []byte(text), manifest.Options{Keep: router.Reads, Pack: readOnlyByName})
		require.NoError(t, err)
		var list []string
		for _, object := range unpackRelevant(objects, forApp) {
			if list = append(list, object.GetName()); object.Object["spec"] != nil {
				list[len(list)-1] += "+"
			}
		}
		return strings.Join(list, " ")
	}
	assert.Equal(t, "first hook stable+ pods+ web+", names(crowdedApp, false))

	const everyName = "first second hook stable+ pods+ web+"
	assert.Equal(t, everyName, names(crowdedApp, true))
	assert.Equal(t, everyName, names(strings.Replace(crowdedApp, "{name: web}", `{name: web, annotations: {argocd.argoproj.io/sync-wave: "-1"}}`, 1), false))
}
