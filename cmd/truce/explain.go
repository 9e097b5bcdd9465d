package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/truce-gitops/truce/ignorediff/router"
	"github.com/truce-gitops/truce/internal/emit"
	"github.com/truce-gitops/truce/internal/explain"
	"github.com/truce-gitops/truce/internal/report"
)

func newExplainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain [PATH...]",
		Short: "Show which fields each Rollout owns, and why",
		Long: `Show each Rollout under PATH, the objects and fields that Argo Rollouts writes for
it, and what happens if a sync reverts them.

In a field, [name=a|b] picks the list items with one of those names, [name~re]
those that fit a regular expression, and [*] all of them.`,
		Example: `  truce explain apps/checkout
  kustomize build overlays/prod | truce explain - -o json`,
	}
	settings, input := addSettingsFlags(cmd), addInputFlags(cmd)
	var format string
	choiceFlag(cmd, &format, "output", "o", "output format", "text", "json")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		cfg, err := settings.load(paths)
		if err != nil {
			return err
		}
		objects, err := input.read(cmd, paths, cfg, router.Reads)
		if err != nil {
			return err
		}
		found, err := analyze(objects, cfg)
		if err != nil {
			return err
		}
		if format == "json" {
			err = emit.JSON(cmd.OutOrStdout(), explain.Entries(found.Rollouts))
		} else if len(found.Rollouts) > 0 {
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\nFor Argo Rollouts %s.\n", explain.Tree(found.Rollouts), found.versions.Rollouts)
		}
		if err != nil {
			return err
		}
		found.warn(cmd.ErrOrStderr())
		found.place(found.Findings, nil)
		return report.Findings(cmd.ErrOrStderr(), found.Findings)
	}
	return cmd
}
