package rig

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var gitRepository = schema.GroupVersionKind{Group: "source.toolkit.fluxcd.io", Version: "v1", Kind: "GitRepository"}

// Flux is kustomize-controller, with the rig in the place of source-controller.
// A cluster has room for one at a time.
type Flux struct {
	cluster                   *Cluster
	version                   string
	artifactDir, artifactsURL string
}

// StartFlux starts the kustomize-controller of Flux "2.9" or "2.7", which runs
// until t and its subtests end. CancelHealthCheckOnNewRevision is on: without
// it no commit is applied while Flux waits for a paused Rollout.
func (c *Cluster) StartFlux(t testing.TB, version string) *Flux {
	t.Helper()
	f := &Flux{cluster: c, version: version, artifactDir: filepath.Join(c.dir, "artifacts")}
	program := Tool(t, f.Name())

	c.InstallCRDs(t, append(
		shippedCRDs(t, ToolSource(t, f.Name()), "config/crd/bases/kustomize.toolkit.fluxcd.io_kustomizations.yaml", "Kustomization"),
		LooseCRD(t, gitRepository, "gitrepositories"),
		LooseCRD(t, gitRepository.GroupVersion().WithKind("OCIRepository"), "ocirepositories"),
		LooseCRD(t, gitRepository.GroupVersion().WithKind("Bucket"), "buckets"),
	)...)

	artifacts := httptest.NewServer(http.FileServer(http.Dir(f.artifactDir)))
	t.Cleanup(artifacts.Close)
	f.artifactsURL = artifacts.URL

	c.start(t, server{
		name: "kustomize-controller", program: program,
		env: []string{"KUBECONFIG=" + c.Kubeconfig(t, KustomizeUser, "default"), "RUNTIME_NAMESPACE=flux-system"},
		args: []string{
			"--metrics-addr=0", "--health-addr=0", "--concurrent=32", "--kube-api-qps=500", "--kube-api-burst=1000",
			"--feature-gates=CancelHealthCheckOnNewRevision=true",
		},
	})
	return f
}

// Name implements Engine.
func (f *Flux) Name() string { return "flux-" + f.version }

// Modes implements Engine.
func (*Flux) Modes() []Mode { return []Mode{ServerSide} }

// NewApp implements Engine.
func (f *Flux) NewApp(t testing.TB, _ Mode) *App {
	t.Helper()
	app := f.cluster.newFluxApp(t, f.version, `
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: web, namespace: %[1]s}
spec:
  interval: 1h
  sourceRef: {kind: GitRepository, name: web}
  path: ./%[2]s
  targetNamespace: %[1]s
  prune: true
  deletionPolicy: Orphan
`)
	app.driver = &kustomization{flux: f, app: app, history: f.cluster.Watch(t, app.Definition)}
	f.cluster.deleteAfter(t, app.Definition)
	return app
}

const sourceFile = "cluster/source.yaml"

// newFluxApp fills the namespace and SourceDir into a definition.
func (c *Cluster) newFluxApp(t testing.TB, version, template string) *App {
	t.Helper()
	app := c.newApp(t)
	definition := Parse(t, fmt.Sprintf(template, app.Namespace, SourceDir))[0]
	source := app.Ref(gitRepository, "web").Object()
	Merge(t, source, fmt.Sprintf("spec: {interval: 1m, url: %q, ref: {branch: main}}", app.Repo.URL()))
	app.Definition = RefOf(definition)
	app.VersionFlags = []string{"--flux-version=" + version}
	app.scaffold = map[string]string{AppFile: Marshal(t, definition), sourceFile: Marshal(t, source)}
	return app
}

type kustomization struct {
	flux    *Flux
	app     *App
	history *History
	applied *unstructured.Unstructured
}

func (k *kustomization) deliver(t testing.TB, definition *unstructured.Unstructured, commit string) error {
	t.Helper()
	cluster, revision := k.flux.cluster, "main@sha1:"+commit
	changed := !reflect.DeepEqual(definition, k.applied)
	if changed && k.applied != nil {
		// New rules and new manifests take effect together, the best case for a user.
		suspended := k.applied.DeepCopy()
		Set(t, suspended, true, "spec", "suspend")
		cluster.Apply(t, suspended)
	}
	k.publish(t, commit, revision)
	if changed {
		cluster.Apply(t, definition)
		k.applied = definition
	}

	failed := func(object *unstructured.Unstructured) bool {
		ready := Condition(object, "Ready")
		return Text(object, "status", "lastAttemptedRevision") == revision &&
			Text(ready, "status") == "False" && Text(ready, "reason") != "HealthCheckCanceled"
	}
	done := k.history.Find(t, "applied at "+revision, func(object *unstructured.Unstructured) bool {
		checkingHealth := strings.Contains(Text(Condition(object, "Healthy"), "message"), revision)
		return checkingHealth || Text(object, "status", "lastAppliedRevision") == revision || failed(object)
	})
	if failed(done) {
		return errors.New(Text(Condition(done, "Ready"), "message"))
	}
	return nil
}

// publish does what source-controller does with a new commit.
func (k *kustomization) publish(t testing.TB, commit, revision string) {
	t.Helper()
	name := k.app.Namespace + "-" + commit + ".tar.gz"
	archive := k.app.Repo.Git(t, "archive", "--format=tar.gz", commit+"^{tree}")
	writeFile(t, filepath.Join(k.flux.artifactDir, name), archive)
	source := k.app.Repo.Read(t, sourceFile)[0]
	Merge(t, source, fmt.Sprintf(`status: {artifact: {path: %q, url: "%s/%[1]s", revision: %[3]q, digest: "sha256:%x", lastUpdateTime: %q}}`,
		name, k.flux.artifactsURL, revision, sha256.Sum256(archive), time.Now().Format(time.RFC3339)))
	k.flux.cluster.Apply(t, source)
}

// resync pushes an empty commit. Flux applies it as it does at each interval,
// and the new revision shows in the status when it has.
func (k *kustomization) resync(t testing.TB) error {
	t.Helper()
	return k.deliver(t, k.applied, k.app.Repo.Commit(t, "Sync again"))
}

func (*kustomization) drift(testing.TB) []string { return nil }
