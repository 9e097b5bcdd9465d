package sidecar

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLocate(t *testing.T) {
	for name, c := range map[string]struct {
		dir, sourcePath, root string
		partial               bool
	}{
		"in the server":          {dir: "_cmp_server/1/apps/shop", sourcePath: "apps/shop", root: "_cmp_server/1"},
		"at the root":            {dir: "_cmp_server/1", sourcePath: ".", root: "_cmp_server/1"},
		"untidy path":            {dir: "_cmp_server/1/apps/shop", sourcePath: "./apps//shop/", root: "_cmp_server/1"},
		"path is a link":         {dir: "_cmp_server/1/apps/shop", sourcePath: "link", root: "_cmp_server/1"},
		"folder named as server": {dir: "_cmp_server/1/_cmp_server/2", sourcePath: "_cmp_server/2", root: "_cmp_server/1"},
		"path reaches above":     {dir: "_cmp_server/1", sourcePath: "_cmp_server/1", root: "_cmp_server/1", partial: true},
		"only a part was sent":   {dir: "_cmp_server/1/shop", sourcePath: "apps/shop", root: "_cmp_server/1", partial: true},
		"by hand, with a path":   {dir: "copy/apps/shop", sourcePath: "apps/shop", root: "copy"},
		"by hand, in a checkout": {dir: "checkout/apps/shop", root: "checkout"},
		"by hand, anywhere else": {dir: "copy/apps/shop", root: "copy/apps/shop"},
	} {
		t.Run(name, func(t *testing.T) {
			top, err := filepath.EvalSymlinks(t.TempDir())
			require.NoError(t, err)
			for _, dir := range []string{c.dir, "_cmp_server/1", "checkout/.git"} {
				require.NoError(t, os.MkdirAll(filepath.Join(top, dir), 0o755))
			}
			require.NoError(t, os.Symlink("apps/shop", filepath.Join(top, "_cmp_server/1/link")))

			got, err := locate(filepath.Join(top, c.dir), c.sourcePath)
			require.NoError(t, err)
			assert.Equal(t, location{filepath.Join(top, c.root), filepath.Join(top, c.dir), c.partial}, got)
		})
	}
}

func TestEnvironmentHoldsOnlyBuildVariables(t *testing.T) {
	env := readEnvironment([]string{"ARGOCD_APP_NAME=a=b", "HTTPS_PROXY=http://me:hunter2@proxy", "KUBE_API_VERSIONS=v1,apps/v1"})
	assert.Equal(t, environment{"ARGOCD_APP_NAME": "a=b", "KUBE_API_VERSIONS": "v1,apps/v1"}, env)
	assert.Equal(t, []string{"v1", "apps/v1"}, env.apiVersions())
}
