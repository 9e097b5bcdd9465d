package repo_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func kustomization(name, path string) string {
	return fmt.Sprintf("{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: %s, namespace: flux-system},"+
		" spec: {path: %s, sourceRef: {kind: GitRepository, name: flux-system}}}\n", name, path)
}

func application(name, source string) string {
	return fmt.Sprintf("{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: %s}, spec: {destination: {}, source: {%s}}}\n", name, source)
}

const rollout = "{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: web}}\n"

func TestAChartThatDefinesEverNewAppsEnds(t *testing.T) {
	enterText(t, "-- app.yaml --\n"+application("a", "path: chart")+
		"-- chart/Chart.yaml --\n{apiVersion: v2, name: chart, version: 1.0.0}\n"+
		"-- chart/templates/apps.yaml --\n"+application("'{{ .Release.Name }}a'", "path: chart")+"---\n"+application("'{{ .Release.Name }}b'", "path: chart"))
	repository := load(t)
	assert.Less(t, len(repository.Apps), 1000)
	require.NotEmpty(t, repository.Skipped)
	assert.Contains(t, repository.Skipped[0].Reason, "keeps defining new apps below itself")
}

func TestNestingHasALimit(t *testing.T) {
	var files strings.Builder
	for i := range 40 {
		fmt.Fprintf(&files, "-- %02d/app.yaml --\n%s", i, application(fmt.Sprint("app", i), fmt.Sprintf("path: '%02d'", i+1)))
	}
	enterText(t, files.String()+"-- 40/rollout.yaml --\n"+rollout)
	repository := load(t)
	require.Len(t, repository.Skipped, 1)
	assert.Contains(t, repository.Skipped[0].Reason, "deeper than the limit of 32")
}

func TestAppsThatAllApplyEachOtherAreKeptOnce(t *testing.T) {
	var files strings.Builder
	for i := range 30 {
		fmt.Fprintf(&files, "-- apps/%d.yaml --\n%s", i, application(fmt.Sprint("app", i), "path: apps"))
	}
	enterText(t, files.String())
	repository := load(t)
	assert.Len(t, repository.Apps, 30)
	assert.Empty(t, repository.Skipped)
}

func TestNothingIsReadOutsideTheCheckout(t *testing.T) {
	enterText(t, "-- outside/rollout.yaml --\n"+rollout+"-- outside/values.yaml --\nword: hidden\n-- git/.git/HEAD --\n"+
		"-- git/chart/Chart.yaml --\n{apiVersion: v2, name: chart, version: 1.0.0}\n-- git/linked/README --\n-- git/apps.yaml --\n"+strings.Join([]string{
		application("dots", "path: chart/../../outside"),
		application("values", "path: chart, helm: {valueFiles: [../../outside/values.yaml]}"),
		application("file", "path: chart, helm: {fileParameters: [{name: x, path: /../outside/values.yaml}]}"),
		application("link", "path: linked"),
		kustomization("flux-link", "linked"),
	}, "---\n"))
	require.NoError(t, os.Symlink(filepath.Join("..", "..", "outside", "rollout.yaml"), "git/linked/rollout.yaml"))
	require.NoError(t, os.Symlink("..", "git/linked/loop"))
	t.Chdir("git")
	repository := load(t)
	require.Len(t, repository.Apps, 5)
	for _, app := range repository.Apps {
		assert.True(t, app.Incomplete, app.Name)
		assert.Empty(t, app.Objects, app.Name)
	}
	assert.Empty(t, repository.Unapplied)
}

func TestOnlyAPathThatWasNamedIsAnError(t *testing.T) {
	const bad = "apiVersion: v1\nkind: [\n"
	enterText(t, "-- bad.yaml --\n"+bad+"-- stdin.txt --\n"+bad)
	for path, want := range map[string]string{"bad.yaml": "bad.yaml:2: ", "-": "<stdin>:2: ", "absent": "absent: "} {
		_, err := tryLoad(path)
		assert.ErrorContains(t, err, want)
	}
	assert.Len(t, load(t).Skipped, 1)
}

func TestPartial(t *testing.T) {
	enterText(t, "-- .git/HEAD --\n-- web/rollout.yaml --\n"+rollout)
	assert.False(t, load(t).Partial)
	assert.True(t, load(t, "web").Partial)
	assert.True(t, load(t, "-").Partial)
}
