// Package stamping stamps the manifests of one app, and keeps their text.
package stamping

import (
	"errors"
	"fmt"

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

// New returns the app that holds objects. The analysis may also have seen those
// of other apps, which are not stamped.
func New(objects []manifest.Object, analysis *router.Analysis) *App {
	app := &App{objects: objects, fields: map[claim.Ref][]claim.Field{}}
	for _, target := range analysis.Targets {
		if target.Object != nil {
			app.fields[claim.RefOf(target.Object)] = target.Fields()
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
	return app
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
