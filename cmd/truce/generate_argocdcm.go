package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/truce-gitops/truce/internal/argocdcm"
	"github.com/truce-gitops/truce/internal/manifest"
	"github.com/truce-gitops/truce/lua"
)

func newGenerateArgoCDCMCommand() *cobra.Command {
	var only, format, merge string
	var kinds []string
	cmd := &cobra.Command{
		Use:   "argocd-cm",
		Short: "Print health scripts and stamp-reading rules for argocd-cm",
		Long: `Prints a patch for Argo CD's settings, to install once. Both parts are optional:

  health  Lua for Rollout, AnalysisRun and Experiment. It replaces Argo CD's
          built-in scripts for every app.
  stamps  jq rules that hide from the diff the fields that an object's stamp
          names. They do nothing to other objects, and only hide the diff.
          Argo CD compiles them all for each comparison, so name the kinds
          that you stamp with --kinds. On Argo CD 3, also put
          "ignoreDifferencesOnResourceUpdates: false" in resource.compareoptions.

A key of argocd-cm holds one value, so the patch replaces what you have under
the same keys. With --merge it keeps your rules and your scripts.`,
		Example: `  truce generate argocd-cm --merge argocd-cm.yaml > truce-patch.yaml
  truce generate argocd-cm --only health --format helm-values
  truce generate argocd-cm --only stamps --kinds Service,HTTPRoute
  kubectl -n argocd get configmap argocd-cm -o yaml | truce generate argocd-cm --merge -`,
		Args: cobra.NoArgs,
	}
	// The namespace in .truce.yaml is that of apps, so only the flag counts here.
	settings := addSettingsFlagsShowing(cmd, "namespace")
	cmd.Flags().Lookup("namespace").Usage = "Argo CD's namespace"
	choiceFlag(cmd, &only, "only", "", "print one part", "", "health", "stamps")
	choiceFlag(cmd, &format, "format", "", "the form of your settings",
		string(argocdcm.ConfigMap), string(argocdcm.HelmValues), string(argocdcm.Operator))
	cmd.Flags().StringVar(&merge, "merge", "", "`file` with your settings, in any of the three forms; - for stdin")
	cmd.Flags().StringSliceVar(&kinds, "kinds", nil, "print the stamp rules of these `kinds` only (default: all)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		base, err := readArgoCDSettings(cmd, merge)
		if err != nil {
			return err
		}
		var entries argocdcm.Entries
		if only != "stamps" {
			entries.Scripts = lua.Scripts()
		}
		if only != "health" {
			if entries.Rules, err = stampRulesOf(kinds); err != nil {
				return err
			}
		} else if len(kinds) > 0 {
			return errors.New("--kinds selects stamp rules, which --only health leaves out")
		}
		patch, err := argocdcm.Merge(base.Data, entries)
		if err != nil {
			return err
		}
		for _, note := range patch.Notes {
			fmt.Fprintf(cmd.ErrOrStderr(), "%s: %s\n", base.Name, note)
		}
		_, err = cmd.OutOrStdout().Write(patch.YAML(argocdcm.Format(format), *base, settings.namespace))
		return err
	}
	return cmd
}

// stampRulesOf returns the rules for kinds of these names in any group, or all for none.
func stampRulesOf(names []string) (map[schema.GroupKind][]string, error) {
	rules := argocdcm.StampRules()
	known := map[string]bool{}
	for kind := range rules {
		if known[kind.Kind] = true; len(names) > 0 && !slices.Contains(names, kind.Kind) {
			delete(rules, kind)
		}
	}
	for _, name := range names {
		if !known[name] {
			return nil, fmt.Errorf("--kinds: truce stamps no %q, only %s", name, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
		}
	}
	return rules, nil
}

func readArgoCDSettings(cmd *cobra.Command, file string) (*argocdcm.File, error) {
	switch file {
	case "":
		return &argocdcm.File{}, nil
	case "-":
		return argocdcm.ReadStream(manifest.Stdin, cmd.InOrStdin())
	}
	return argocdcm.ReadFile(file)
}
