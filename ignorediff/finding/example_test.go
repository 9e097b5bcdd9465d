package finding_test

import (
	"fmt"

	"github.com/truce-gitops/truce/ignorediff/claim"
	"github.com/truce-gitops/truce/ignorediff/finding"
)

func ExampleSort() {
	service := claim.Ref{Kind: "Service", Namespace: "shop", Name: "checkout"}
	findings := []finding.Finding{
		finding.New(finding.OutOfSync, service, "a release shows as drift", "ignore the hash"),
		finding.New(finding.CanaryReverted, service, "a sync removes the hash", "ignore the hash"),
	}
	finding.Sort(findings)
	for _, f := range findings {
		fmt.Println(f.Severity, f.ID, f.Object)
	}
	// Output:
	// error canary-reverted Service shop/checkout
	// warning out-of-sync Service shop/checkout
}
