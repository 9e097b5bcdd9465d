package live_test

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/truce-gitops/truce/test/live/cell"
	"github.com/truce-gitops/truce/test/live/rig"
)

func TestClaims(t *testing.T) {
	var options rig.Options
	appMesh := schema.GroupVersion{Group: "appmesh.k8s.aws", Version: "v1beta2"}
	for _, kind := range []schema.GroupVersionKind{
		appMesh.WithKind("VirtualService"), appMesh.WithKind("VirtualRouter"), appMesh.WithKind("VirtualNode"),
		{Group: "getambassador.io", Version: "v2", Kind: "Mapping"},
	} {
		options.CRDs = append(options.CRDs, rig.LooseCRD(t, kind, strings.ToLower(kind.Kind)+"s"))
	}
	cluster := rig.Start(t, options)
	for _, setup := range slices.Concat(cell.Setups, cell.MoreRouters) {
		t.Run(setup.Name, func(t *testing.T) {
			t.Parallel()
			setup.CheckClaims(t, cluster)
		})
	}
}
