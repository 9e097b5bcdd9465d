package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// choice is a flag value that must be one of a few words.
type choice struct {
	value   *string
	allowed []string
}

// choiceFlag adds a flag that accepts and completes the allowed words.
// The first is the default; an empty first word means that it has none.
func choiceFlag(cmd *cobra.Command, value *string, name, shorthand, usage string, allowed ...string) {
	*value = allowed[0]
	if allowed[0] == "" {
		allowed = allowed[1:]
	}
	cmd.Flags().VarP(choice{value, allowed}, name, shorthand, usage)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp)))
}

func (c choice) String() string { return *c.value }

func (c choice) Type() string { return strings.Join(c.allowed, "|") }

func (c choice) Set(word string) error {
	if !slices.Contains(c.allowed, word) {
		return fmt.Errorf("must be one of %s", strings.Join(c.allowed, ", "))
	}
	*c.value = word
	return nil
}
