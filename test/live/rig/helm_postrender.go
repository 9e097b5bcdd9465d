package rig

import (
	"bytes"
	"errors"
	"sync"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"
)

// Kustomize keeps its schema in a global.
var kustomizeLock sync.Mutex

// postRenderers applies the Kustomize patches of a HelmRelease.
type postRenderers []helmv2.PostRenderer

func (p postRenderers) Run(manifests *bytes.Buffer) (*bytes.Buffer, error) {
	kustomizeLock.Lock()
	defer kustomizeLock.Unlock()
	for _, renderer := range p {
		kustomization, err := yaml.Marshal(struct {
			Resources []string `json:"resources"`
			*helmv2.Kustomize
		}{[]string{"manifests.yaml"}, renderer.Kustomize})
		if err != nil {
			return nil, err
		}
		files := filesys.MakeFsInMemory()
		if err := errors.Join(files.WriteFile("kustomization.yaml", kustomization), files.WriteFile("manifests.yaml", manifests.Bytes())); err != nil {
			return nil, err
		}
		resources, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(files, ".")
		if err != nil {
			return nil, err
		}
		rendered, err := resources.AsYaml()
		if err != nil {
			return nil, err
		}
		manifests = bytes.NewBuffer(rendered)
	}
	return manifests, nil
}
