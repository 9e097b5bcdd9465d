package version_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/truce-gitops/truce/ignorediff/version"
)

func Example() {
	versions := version.Set{Flux: version.MustParse("v2.8.7")}.Or(version.Newest())
	fmt.Println(versions.Flux, versions.Flux.AtLeast(2, 9), versions.Rollouts)
	// Output: 2.8.7 false 1.10
}

func TestAtLeastPatch(t *testing.T) {
	for text, want := range map[string]bool{
		"3.3.12": false, "3.3.13": true, "3.3": true, "3.2": false, "3.10.0": true, "2.14": false, "v3.3.13-rc1": true,
	} {
		assert.Equal(t, want, version.MustParse(text).AtLeastPatch(3, 3, 13), text)
	}
	assert.True(t, version.Version{}.AtLeast(99, 0))
}

func TestParseRejects(t *testing.T) {
	for _, text := range []string{"", "2", "latest", "2.x", "2.9.1.4", "99999999999999999999.1"} {
		_, err := version.Parse(text)
		assert.ErrorContains(t, err, "is not a version like", text)
	}
}
