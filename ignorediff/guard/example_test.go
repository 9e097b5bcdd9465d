package guard_test

import (
	"fmt"

	"github.com/truce-gitops/truce/ignorediff/guard"
	"github.com/truce-gitops/truce/ignorediff/router"
)

func Example() {
	options := guard.DefaultOptions()
	options.Users = append(options.Users, "system:serviceaccount:*:flux")
	objects, err := guard.Generate(router.Shapes(), options)
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, object := range objects[:4] {
		fmt.Println(object.GetKind(), object.GetName())
	}
	// Output:
	// MutatingAdmissionPolicy truce-guard.stamps
	// MutatingAdmissionPolicyBinding truce-guard.stamps
	// MutatingAdmissionPolicy truce-guard.services
	// MutatingAdmissionPolicyBinding truce-guard.services
}
