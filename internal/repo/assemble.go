package repo

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"github.com/truce-gitops/truce/internal/manifest"
	"github.com/truce-gitops/truce/internal/repo/scan"
)

// liveNodes returns the apps and ApplicationSets of roots, each once and after
// its parent, and sets their parents.
func liveNodes(roots []*root) (nodes []*node) {
	seen := map[string]bool{}
	add := func(n *node, parent *App) {
		if !seen[n.key] {
			seen[n.key], n.Parent = true, parent
			nodes = append(nodes, n)
		}
	}
	for _, r := range roots {
		// A unit may define an app that another of its apps applies, perhaps with changes.
		tops, _ := independent(r.tops, func(n *node) string { return n.identity }, (*node).descendants)
		for _, top := range tops {
			add(top, nil)
		}
	}
	for i := 0; i < len(nodes); i++ {
		parent := &nodes[i].App
		if parent.Kind == applicationSet {
			parent = parent.Parent
		}
		for _, child := range nodes[i].children {
			add(child, parent)
		}
	}
	return nodes
}

// descendants returns the identities of all nodes below n.
func (n *node) descendants() (identities []string) {
	seen := map[*node]bool{n: true}
	for queue := []*node{n}; len(queue) > 0; queue = queue[1:] {
		for _, child := range queue[0].children {
			if !seen[child] {
				seen[child] = true
				queue, identities = append(queue, child), append(identities, child.identity)
			}
		}
	}
	return identities
}

func (l *loader) assemble(roots []*root) *Repository {
	repository := &Repository{}
	nodes := liveNodes(roots)
	tried := map[string]bool{}
	for _, n := range nodes {
		if n.Kind != applicationSet {
			repository.Apps = append(repository.Apps, &n.App)
		}
		repository.Skipped = append(repository.Skipped, l.skipsOf(n)...)
		for _, dir := range n.dirs {
			tried[dir] = true
		}
	}
	reported := map[string]bool{}
	for _, skip := range repository.Skipped {
		reported[skip.Reason] = true
	}
	for _, r := range roots {
		if skip, ok := r.skip(); ok && !tried[r.unit.Path] && !reported[r.err.Error()] {
			repository.Skipped = append(repository.Skipped, skip)
		}
	}
	repository.Skipped = sortSkips(repository.Skipped)
	slices.SortStableFunc(repository.Apps, func(a, b *App) int {
		return cmp.Or(cmp.Compare(a.ID(), b.ID()), comparePositions(a.Object.Position, b.Object.Position), cmp.Compare(a.Cluster, b.Cluster))
	})
	repository.Unapplied = l.bundles(roots, nodes)
	repository.Platform = l.assignPlatforms(roots, nodes)
	return repository
}

// bundles groups the objects of roots, other than those that are apps or that their own apps apply.
func (l *loader) bundles(roots []*root, nodes []*node) (bundles []Bundle) {
	applied := map[string]bool{}
	for _, n := range nodes {
		for _, input := range n.inputs {
			applied[input] = true
		}
	}
	byPath := map[string][]manifest.Object{}
	for _, r := range roots {
		path := r.unit.Path
		switch {
		case applied[path]:
			continue
		case path == "-":
			path = manifest.Stdin
		case r.unit.Kind == scan.File:
			path = filepath.Dir(path) + string(filepath.Separator)
		}
		// Loose files are not merged by name: a folder of examples may repeat one.
		byPath[path] = append(byPath[path], mergeObjects(nil, slices.DeleteFunc(slices.Clone(r.Objects), isDefinition), l.config.Namespace)...)
	}
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		if objects := byPath[path]; len(objects) > 0 {
			bundles = append(bundles, Bundle{Path: filepath.Clean(path), Objects: objects})
		}
	}
	return bundles
}
