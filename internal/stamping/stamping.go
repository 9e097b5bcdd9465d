// Package stamping stamps the manifests of one app, and keeps their text.
package stamping

import (
	"errors"
	"fmt"
	"slices"

	"github.com/truce-gitops/truce/ignorediff/claim"
	"github.com/truce-gitops/truce/ignorediff/finding"
	"github.com/truce-gitops/truce/ignorediff/router"
	"github.com/truce-gitops/truce/ignorediff/stamp"
	"github.com/truce-gitops/truce/internal/manifest"
)

// App is objects and the stamps that they should carry.
type App struct {
	objects []manifest.Object
	fields  map[claim.Ref][]claim.Field
	// Warnings say where the stamps will not hold a release.
	Warnings []error
}

// Analyze works out the claims on objects. The Rollouts may be among them, or
// among others, which belong to other apps and are not stamped.
func Analyze(objects, others []manifest.Object, options router.Options) (*App, error) {
	// Of two definitions the last counts, and that must be the one to stamp.
	all := slices.Concat(others, objects)
	analysis, err := router.Analyze(manifest.Contents(all), options)
	if fault, ok := errors.AsType[*router.FieldError](err); ok {
		at := slices.IndexFunc(all, func(object manifest.Object) bool { return object.Unstructured == fault.Object })
		return nil, &manifest.Error{Position: all[at].Locate(fault.Path...), Cause: fault}
	} else if err != nil {
		return nil, err
	}

	app := &App{objects: objects, fields: map[claim.Ref][]claim.Field{}}
	if len(objects) == 0 {
		app.Warnings = append(app.Warnings, errors.New("there is no Kubernetes object in the input"))
	}
	for _, target := range analysis.Targets {
		if target.Object != nil {
			app.fields[claim.RefOf(target.Object)] = target.Fields()
		} else {
			app.Warnings = append(app.Warnings, fmt.Errorf("%s writes to %s, which is not in the input and gets no stamp", target.Rollouts()[0], target.Ref))
		}
	}
	for _, found := range analysis.Findings {
		if found.ID == finding.UnknownRouter {
			app.Warnings = append(app.Warnings, errors.New(found.Message))
		}
	}
	for _, object := range objects {
		fields := app.fieldsOf(object)
		switch state := stamp.Inspect(object.Unstructured, fields); {
		case state == stamp.Disabled && len(fields) > 0:
			app.warn(object, "has %s: %q, so Git's values win over Rollouts'", stamp.Label, stamp.Off)
		case state == stamp.Stale && len(fields) == 0:
			app.warn(object, "loses its stamp: no Rollout in the input writes to it. If one of another app does, pass its folder to --with")
		}
	}
	return app, nil
}

func (a *App) warn(object manifest.Object, format string, args ...any) {
	a.Warnings = append(a.Warnings, manifest.Errorf(object.Position, "%s %s", claim.RefOf(object.Unstructured), fmt.Sprintf(format, args...)))
}

func (a *App) fieldsOf(object manifest.Object) []claim.Field {
	return a.fields[claim.RefOf(object.Unstructured)]
}

// needsEdit reports whether stamping changes object.
func (a *App) needsEdit(object manifest.Object) bool {
	state := stamp.Inspect(object.Unstructured, a.fieldsOf(object))
	return state == stamp.Missing || state == stamp.Stale
}
