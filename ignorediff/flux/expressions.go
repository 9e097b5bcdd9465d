package flux

import (
	"fmt"
	"sync"

	"github.com/fluxcd/pkg/apis/kustomize"
	"github.com/fluxcd/pkg/runtime/cel"

	"github.com/truce-gitops/truce/ignorediff/claim"
	"github.com/truce-gitops/truce/ignorediff/finding"
)

// parseErrors caches a func() error for each entry, since most apps have the same few.
var parseErrors sync.Map

func parseError(check kustomize.CustomHealthCheck) error {
	parse, _ := parseErrors.LoadOrStore(check.HealthCheckExpressions, sync.OnceValue(func() error {
		_, err := cel.NewStatusEvaluator(&check.HealthCheckExpressions)
		return err
	}))
	return parse.(func() error)()
}

// judgeExpressions reports the first entry that makes Flux stall the app.
func (a App) judgeExpressions() []finding.Finding {
	seen := map[[2]string]bool{}
	for i, check := range a.HealthCheckExprs {
		kind := [2]string{claim.GroupOf(check.APIVersion), check.Kind}
		err := parseError(check)
		if seen[kind] {
			err = fmt.Errorf("there are two entries for %s", check.Kind)
		}
		if seen[kind] = true; err != nil {
			found := finding.New(finding.RuleInvalid, a.Ref,
				fmt.Sprintf("Flux refuses its healthCheckExprs, and so applies nothing: %v", err),
				"Correct the entry, or remove it and take the one from truce generate flux.")
			found.Place = inApp([]string{"healthCheckExprs"}, i)
			return []finding.Finding{found}
		}
	}
	return nil
}
