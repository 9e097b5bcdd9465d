package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/truce-gitops/truce/ignorediff/version"
)

// maxFileSize is far above any real .truce.yaml.
const maxFileSize = 1 << 20

// file is the format of .truce.yaml. A test keeps the JSON Schema in step with it.
type file struct {
	Version         formatVersion   `yaml:"version" required:"true"`
	Namespace       string          `yaml:"namespace"`
	ArgoCDVersion   version.Version `yaml:"argocdVersion"`
	FluxVersion     version.Version `yaml:"fluxVersion"`
	RolloutsVersion version.Version `yaml:"rolloutsVersion"`
	KubeVersion     version.Version `yaml:"kubeVersion"`
	APIVersions     APIVersions     `yaml:"apiVersions"`
	Guard           bool            `yaml:"guard"`
	AllowFreeze     bool            `yaml:"allowFreeze"`

	Repositories  []Repository      `yaml:"repositories"`
	Charts        []Chart           `yaml:"charts"`
	Clusters      []Cluster         `yaml:"clusters"`
	Substitutions map[string]string `yaml:"substitutions"`
	Suppressions  []Suppression     `yaml:"suppressions"`
	Exclude       []Pattern         `yaml:"exclude"`
}

type formatVersion string

func (v *formatVersion) UnmarshalText(text []byte) error {
	if *v = formatVersion(text); *v != "1" {
		return fmt.Errorf("this truce reads version 1, not %q", text)
	}
	return nil
}

func readFile(name string) (Config, error) {
	reader, err := os.Open(name)
	if err != nil {
		return Config{}, err
	}
	defer reader.Close()
	data, err := io.ReadAll(io.LimitReader(reader, maxFileSize+1))
	if err != nil {
		return Config{}, err
	}
	return parse(name, data)
}

func parse(name string, data []byte) (Config, error) {
	var f file
	document, err := onlyDocument(data)
	if err == nil {
		err = new(decoder).decode(document, reflect.ValueOf(&f).Elem(), "")
	}
	if err != nil {
		return Config{}, fmt.Errorf("%s:%w", name, err)
	}
	return Config{
		File:          name,
		Namespace:     f.Namespace,
		Versions:      version.Set{ArgoCD: f.ArgoCDVersion, Flux: f.FluxVersion, Rollouts: f.RolloutsVersion, Kube: f.KubeVersion},
		APIVersions:   f.APIVersions,
		Guard:         f.Guard,
		AllowFreeze:   f.AllowFreeze,
		Repositories:  f.Repositories,
		Charts:        f.Charts,
		Clusters:      f.Clusters,
		Substitutions: f.Substitutions,
		Suppressions:  f.Suppressions,
		Exclude:       f.Exclude,
	}, nil
}

// onlyDocument returns the one YAML document of data that is not empty.
func onlyDocument(data []byte) (*yaml.Node, error) {
	if len(data) > maxFileSize {
		return nil, lineError{1, "the file is larger than the limit of 1 MiB"}
	}
	var only *yaml.Node
	for stream := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		switch err := stream.Decode(&document); {
		case errors.Is(err, io.EOF) && only == nil:
			return nil, lineError{1, `the file is empty: it needs at least "version: 1"`}
		case errors.Is(err, io.EOF):
			return only, nil
		case err != nil:
			return nil, syntaxError(err)
		case isNull(document.Content[0]):
		case only != nil:
			return nil, lineError{document.Content[0].Line, "a second YAML document starts here; the settings go in one"}
		default:
			only = document.Content[0]
		}
	}
}

var yamlMessage = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)

func syntaxError(err error) error {
	parts := yamlMessage.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1]) // the parser names no line when it is the first
	return lineError{max(line, 1), "not valid YAML: " + parts[2]}
}
