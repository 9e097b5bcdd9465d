package guard_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"helm.sh/helm/v4/pkg/cli"
	"helm.sh/helm/v4/pkg/postrenderer"

	"github.com/truce-gitops/truce/test/live/cell"
	"github.com/truce-gitops/truce/test/live/rig"
)

// TestHelmPlugin loads and runs the plugin with Helm's own code.
func TestHelmPlugin(t *testing.T) {
	settings := cli.New()
	settings.PluginsDirectory = t.TempDir()
	require.NoError(t, os.CopyFS(filepath.Join(settings.PluginsDirectory, "truce"), os.DirFS(rig.Checkout("helm-plugin"))))
	t.Setenv("PATH", filepath.Dir(rig.TruceBinary(t))+string(filepath.ListSeparator)+os.Getenv("PATH"))
	renderer, err := postrenderer.NewPostRendererPlugin(settings, "truce")
	require.NoError(t, err)

	rendered, err := renderer.Run(bytes.NewBufferString(rig.Marshal(t, cell.Named(t, "istio-weights")[0].Manifests(t, "web:v1")...)))
	require.NoError(t, err)
	var stamped []string
	for _, object := range rig.Parse(t, rendered.String()) {
		if isStamped(object) {
			stamped = append(stamped, rig.RefOf(object).String())
		}
	}
	assert.ElementsMatch(t, []string{"Service/web-stable", "Service/web-canary", "VirtualService/web"}, stamped)
}
