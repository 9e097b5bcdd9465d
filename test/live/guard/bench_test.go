package guard_test

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/truce-gitops/truce/ignorediff/stamp"
	"github.com/truce-gitops/truce/internal/claimtest"
	"github.com/truce-gitops/truce/test/live/rig"
)

// update is one kind of write, with its times without and with the guard.
type update struct {
	name   string
	target float64
	// prepare puts the object in its state, and returns the write to time.
	prepare func() (write func(serial string))
	times   [2][]time.Duration
}

// BenchmarkUpdates times the same updates in one API server while the guard is
// installed and removed in turn, and prints the ratios of the medians:
//
//	go -C test/live test ./guard -run '^$' -bench . -benchtime 1x
//
// The rig's etcd does not wait for the disk and the network is the loopback,
// so the guard's share of an update is larger here than in a real cluster.
func BenchmarkUpdates(b *testing.B) {
	const rounds, writes = 5, 30
	g := start(b, rig.Options{NoRollouts: true})
	updates := g.updates(b, g.NewNamespace(b))
	serial := 0
	measure := func(side int) {
		for _, u := range updates {
			write := u.prepare()
			for range writes {
				serial++
				began := time.Now()
				write(strconv.Itoa(serial))
				u.times[side] = append(u.times[side], time.Since(began))
			}
		}
	}
	for range rounds {
		measure(0)
		uninstall := g.install(b, "default")
		measure(1)
		uninstall()
	}

	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nupdate\twithout\twith the guard\tratio\ttarget\t")
	for _, u := range updates {
		without, with := median(u.times[0]), median(u.times[1])
		ratio, verdict := float64(with)/float64(without), "met"
		if ratio > u.target {
			verdict = "MISSED"
		}
		fmt.Fprintf(table, "%s\t%v\t%v\t%.2f\t%.2f\t%s\n", u.name, without.Round(10*time.Microsecond), with.Round(10*time.Microsecond), ratio, u.target, verdict)
	}
	require.NoError(b, table.Flush())
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

func (g *guarded) updates(b *testing.B, namespace string) (updates []*update) {
	// Each write changes an annotation, so that it reaches etcd.
	annotate := func(object *unstructured.Unstructured, serial string) {
		rig.Set(b, object, serial, "metadata", "annotations", "serial")
	}
	add := func(name string, target float64, by writer, git, live *unstructured.Unstructured) {
		git = in(namespace, "object-"+strconv.Itoa(len(updates)), git)
		live = in(namespace, git.GetName(), live)
		updates = append(updates, &update{name: name, target: target, prepare: func() func(string) {
			g.flux.mustApply(b, git)
			current := g.rollouts.replace(b, live)
			if by.manager != "" {
				return func(serial string) { annotate(git, serial); by.mustApply(b, git) }
			}
			return func(serial string) { annotate(current, serial); require.NoError(b, by.Update(b.Context(), current)) }
		}})
	}
	for _, claimed := range []int{1, 50} {
		large := claimtest.Large(b, claimtest.Size{Routes: 50, Claimed: claimed, Rollouts: 1})
		add(fmt.Sprintf("engine, stamped: 50 routes, one Rollout has %d", claimed), 1.5, g.flux, large.Object, large.Midway())
	}
	shared := claimtest.Large(b, claimtest.Size{Routes: 50, Claimed: 50, Rollouts: 50})
	first := shared
	first.Claims = first.Claims[:2]
	add("engine, stamped: 50 routes of 50 Rollouts, one in a release", 1.5, g.flux, shared.Object, first.Midway())
	add("engine, stamped: 50 routes of 50 Rollouts, all in a release", 1.5, g.flux, shared.Object, shared.Midway())

	routes, service := claimtest.Large(b, claimtest.Size{Routes: 50, Claimed: 1, Rollouts: 1}), claimtest.Named(b, "istio/Service")
	add("Rollouts, stamped: 50 routes", 1.05, g.rollouts, routes.Object, routes.Midway())
	add("Rollouts, stamped: Service", 1.05, g.rollouts, service.Object, service.Midway())
	stamp.Apply(routes.Object, nil)
	stamp.Apply(service.Object, nil)
	add("engine, no stamp: 50 routes", 1.05, g.flux, routes.Object, routes.Object)
	add("engine, no stamp: Service", 1.05, g.flux, service.Object, service.Object)
	configMap := rig.Ref{Kind: rig.ConfigMap}.Object()
	add("engine, another kind: ConfigMap", 1.05, g.flux, configMap, configMap)
	return updates
}
