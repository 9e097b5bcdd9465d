package health

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
)

// Result is the outcome of one case for one engine.
type Result struct {
	// File and Line are where the case is written.
	File string
	Line int
	// Input is the fixture's path.
	Input  string
	Engine Engine
	// Want has no message for Flux, which shows none.
	Want, Got Verdict
	// Err is the script's failure, or ErrNoScript.
	Err error
}

// Skipped reports whether the case had no script to run.
func (r Result) Skipped() bool { return errors.Is(r.Err, ErrNoScript) }

// Passed reports whether the script ran and gave the wanted verdict.
func (r Result) Passed() bool {
	if r.Engine == Flux {
		return r.Err == nil && r.Got.Status == r.Want.Status
	}
	return r.Err == nil && r.Got == r.Want
}

// Run runs every health_test.yaml under the paths, on all cores, and returns
// the results in the order of the files. A script that fails only fails its
// cases. A suite or a fixture that cannot be read is an error, and so is a
// path with no cases.
func (r *Runner) Run(ctx context.Context, paths ...string) ([]Result, error) {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	suites, err := findSuites(paths)
	if err != nil {
		return nil, err
	}
	cases, err := flatMap(suites, readSuite)
	if err != nil {
		return nil, err
	}
	return flatMap(cases, func(c testCase) ([]Result, error) { return r.runCase(ctx, c) })
}

func (r *Runner) runCase(ctx context.Context, c testCase) ([]Result, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	fixture, err := c.readFixture()
	if err != nil {
		return nil, err
	}
	var results []Result
	run := func(engine Engine, want Verdict) {
		got, err := r.evaluate(ctx, engine, fixture.Unstructured, c.script)
		results = append(results, Result{File: c.at.File, Line: c.at.Line, Input: c.input(), Engine: engine, Want: want, Got: got, Err: err})
	}
	if c.HealthStatus != nil {
		run(ArgoCD, *c.HealthStatus)
	}
	if c.Flux != "" {
		run(Flux, Verdict{Status: c.Flux})
	}
	return results, ctx.Err()
}

// flatMap works in parallel, but returns what a loop would: the outputs in
// order, or the error of the first item that has one.
func flatMap[In, Out any](items []In, work func(In) ([]Out, error)) ([]Out, error) {
	outputs, errs := make([][]Out, len(items)), make([]error, len(items))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, item := range items {
		group.Go(func() error {
			outputs[i], errs[i] = work(item)
			return errs[i]
		})
	}
	if group.Wait() != nil {
		return nil, cmp.Or(errs...)
	}
	return slices.Concat(outputs...), nil
}
