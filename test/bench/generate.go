package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"

	"go.yaml.in/yaml/v3"
	"golang.org/x/sync/errgroup"
)

const manyRollouts = 2000

var engines = []string{"argocd", "flux"}

// generate is a run of "truce generate" whose output must name last.
func (b *bench) generate(engine, dir, last string) job {
	return job{
		name:     fmt.Sprintf("truce generate %s, %s", engine, filepath.Base(dir)),
		dir:      dir,
		commands: [][]string{{b.program("truce"), "generate", engine}},
		exit:     1,
		verify:   mentions(last),
	}
}

func mentions(text string) func([]byte) error {
	return func(stdout []byte) error {
		if !bytes.Contains(stdout, []byte(text)) {
			return fmt.Errorf("the output lacks %q:\n%.500s", text, stdout)
		}
		return nil
	}
}

func generateOnManyObjects(b *bench) error {
	dir, err := b.objectsCorpus(manyRollouts)
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	kubeconform := job{
		name: "kubeconform with no schemas",
		dir:  dir,
		commands: [][]string{{
			b.program("kubeconform"), "-summary", "-n", strconv.Itoa(max(4, runtime.NumCPU())),
			"-ignore-missing-schemas", "-schema-location", filepath.Join(b.dir, "no-schemas", "{{.ResourceKind}}.json"), ".",
		}},
		verify: mentions(fmt.Sprintf("Skipped: %d", manyRollouts*objectsPerRollout)),
	}
	parse := job{name: "one parse on all cores", commands: [][]string{{self, "-parse", dir}}}
	last := serviceName(manyRollouts - 1)
	costs, err := b.measure(b.rounds, b.generate(engines[0], dir, last), b.generate(engines[1], dir, last), kubeconform, parse)
	if err != nil {
		return err
	}
	for i, engine := range engines {
		b.atLeast(engine+": times as fast as kubeconform", b.ratio(costs[2], costs[i]), 3)
		b.atMost(engine+": times as long as one parse", b.ratio(costs[i], costs[3]), 2)
		b.atMost(engine+": peak MiB", costs[i].peak, 200)
	}
	return nil
}

// parseOnce parses each YAML file under dir into nodes, and keeps nothing.
func parseOnce(dir string) error {
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == ".yaml" {
			group.Go(func() error { return parseFile(path) })
		}
		return err
	})
	return errors.Join(err, group.Wait())
}

func parseFile(path string) error {
	data, err := os.ReadFile(path)
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); err == nil; {
		err = decoder.Decode(new(yaml.Node))
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
