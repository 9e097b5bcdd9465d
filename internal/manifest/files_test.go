package manifest_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/truce-gitops/truce/internal/manifest"
)

func TestFindListsEachFileOnce(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, file := range []string{"app/b.YAML", "app/c.yml", "app/d/e.json", "app/notes.txt", "app/.git/f.yaml", "shared/g.yaml"} {
		require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o755))
		require.NoError(t, os.WriteFile(file, []byte(services), 0o644))
	}
	for link, target := range map[string]string{
		"app/a.yaml": "c.yml", "app/d/up": "..", "app/shared": "../shared", "shared/back": "../app", "app/self": "self", "app/loop.yaml": "loop.yaml",
	} {
		require.NoError(t, os.Symlink(target, link))
	}
	absolute, err := filepath.Abs("app")
	require.NoError(t, err)
	paths, err := manifest.Find(absolute)
	require.NoError(t, err)
	assert.Equal(t, []string{"app/b.YAML", "app/c.yml", "app/d/e.json", "app/loop.yaml", "app/shared/g.yaml"}, paths)

	files := manifest.ReadFiles(paths, manifest.Options{})
	assert.Equal(t, "app/c.yml:11", files[1].Objects[1].String())
	assert.EqualError(t, files[3].Err, "app/loop.yaml: too many levels of symbolic links")
}

func TestReadFileNamesAMissingFile(t *testing.T) {
	_, err := manifest.ReadFile("gone.yaml", manifest.Options{})
	assert.ErrorIs(t, err, os.ErrNotExist)
	assert.EqualError(t, err, "gone.yaml: no such file or directory")
}
