package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/truce-gitops/truce/ignorediff/argocd"
	"github.com/truce-gitops/truce/ignorediff/router"
	"github.com/truce-gitops/truce/internal/manifest"
	"github.com/truce-gitops/truce/internal/render"
	"github.com/truce-gitops/truce/internal/tree"
)

func init() { generators = append(generators, newGenerateArgoCDCommand) }

func newGenerateArgoCDCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "argocd [PATH...]",
		Short: "Print the ignore rules and sync options for an Application",
		Long: `Print the spec.ignoreDifferences and spec.syncPolicy.syncOptions that stop Argo CD
from undoing a release of the Rollouts under PATH. Merge the first YAML document
into the Application. Any further ones are patches for other objects.

All PATHs count as one app. A directory with a kustomization.yaml or Chart.yaml
is rendered, and "-" is standard input. What no rule can do is reported on
stderr, with exit code 1 if a release is still at risk.`,
		Example: `  truce generate argocd apps/checkout
  truce generate argocd apps/checkout --app argocd/checkout.yaml
  helm template checkout ./chart | truce generate argocd - -n shop --server-side`,
	}
	g := addGeneratorFlags(cmd, "Application")
	serverSide := cmd.Flags().Bool("server-side", false, "the Application syncs with ServerSideApply=true")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		cfg, err := g.settings.load(paths)
		if err != nil {
			return err
		}
		definition, app, err := g.readApplication(cmd)
		if err != nil {
			return err
		}
		if *serverSide && !app.Has(argocd.ServerSideApply) {
			app.SyncOptions = append(slices.Clip(app.SyncOptions), argocd.ServerSideApply)
		}
		cfg.Namespace = cmp.Or(g.settings.namespace, app.Namespace, cfg.Namespace)
		objects, err := g.input.read(cmd, paths, cfg, router.Reads)
		if err != nil {
			return err
		}
		found, err := analyze(objects, cfg)
		if err != nil {
			return err
		}
		app.Version, app.Guard = found.versions.ArgoCD, cfg.Guard
		result := generated{Plan: app.Plan(found.inventory, planOptions(cfg)), analysis: found, app: definition}
		mode := "client-side"
		if app.Has(argocd.ServerSideApply) {
			mode = "server-side"
		}
		result.assumed = fmt.Sprintf("Argo CD %s with %s apply", app.Version, mode)
		// With nothing to add, the option that --server-side stands for is no news.
		if definition == nil && len(result.Settings) == 1 && len(result.Settings[0].Items) == 1 && result.Settings[0].Items[0].Kept {
			result.Settings = nil
		}
		return g.print(cmd, cfg, result)
	}
	return cmd
}

// readApplication reads --app, and renders charts as that Application would.
func (g *generator) readApplication(cmd *cobra.Command) (*manifest.Object, argocd.App, error) {
	definition, err := g.readApp("argoproj.io", "Application", "ApplicationSet")
	if definition == nil {
		return nil, argocd.App{}, err
	}
	app, err := argocd.ParseApp(definition.Unstructured)
	if err != nil {
		return nil, app, manifest.Errorf(definition.Position, "%w", err)
	}
	if definition.GetKind() == "ApplicationSet" {
		return definition, app, nil
	}
	source := tree.Path{"spec", "source"}
	helm, _ := tree.Get(definition.Object, "spec", "source", "helm")
	g.input.helm.ReleaseName = cmp.Or(tree.Text(helm, "releaseName"), definition.GetName())
	if values, ok := tree.Get(helm, "valuesObject"); ok {
		g.input.helm.Values, _ = values.(map[string]any)
	} else if g.input.helm.Values, err = render.ParseValues(g.appFile+" (spec.source.helm.values)", []byte(tree.Text(helm, "values"))); err != nil {
		return nil, app, err
	}
	warnUnapplied(cmd.ErrOrStderr(), definition, tree.Join(source, "kustomize"), tree.Join(source, "helm", "valueFiles"), tree.Join(source, "helm", "parameters"))
	return definition, app, nil
}
