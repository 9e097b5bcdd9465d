package chartrepo

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const index = `apiVersion: v1
entries:
  cache:
  - version: 1.2.0
    description: |
      Two paragraphs.

      The second.
    urls: [archives/cache-1.2.0.tgz]
  - version: 1.10.0
    urls: [/archives/cache-1.10.0.tgz]
  - version: 2.0.0-rc.1
    urls: [archives/cache-2.0.0-rc.1.tgz]
  - version: 0.1.0
  queue:
  - version: 9.0.0
    urls: [archives/queue-9.0.0.tgz]
generated: "2025-01-01T00:00:00Z"
`

// serve starts a chart repository and a registry. An archive holds its own address.
func serve(t *testing.T) (client *Client, host string, requests *atomic.Int32) {
	mux := http.NewServeMux()
	reply := func(pattern, body string) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) })
	}
	reply("/stable/index.yaml", index)
	reply("/json/index.yaml", `{"entries": {"cache": [{"version": "3.0.0", "urls": ["archives/c.tgz"]}]}}`)
	reply("/site/index.yaml", "<html>Sign in</html>")
	for _, pattern := range []string{"/archives/", "/stable/archives/", "/json/archives/"} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.URL.Path) })
	}
	mux.HandleFunc("/moved/index.yaml", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "entries:\n  cache:\n  - version: 1.0.0\n    urls: [oci://%s/charts/cache:1.0.0]\n", r.Host)
	})
	for _, pattern := range []string{"/private/", "/v2/private/"} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("WWW-Authenticate", `Basic realm="charts"`)
			w.WriteHeader(http.StatusUnauthorized)
		})
	}
	reply("/token", `{"token": "anonymous"}`)
	mux.Handle("/v2/charts/cache/", registryOf("1.0.0", "1.1.0_build.7", "latest"))

	requests = new(atomic.Int32)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return New(server.Client()), server.Listener.Addr().String(), requests
}

// registryOf serves a chart under each tag, to those who first ask for a token.
func registryOf(tags ...string) http.HandlerFunc {
	digest := func(text string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(text))) }
	files := map[string]string{"tags/list": `{"tags": ["` + strings.Join(tags, `", "`) + `"]}`}
	for _, tag := range tags {
		archive := "oci " + tag
		files["blobs/"+digest(archive)] = archive
		files["manifests/"+tag] = fmt.Sprintf(`{"layers": [{"mediaType": "text/plain"}, {"mediaType": %q, "digest": %q, "size": %d}]}`,
			chartLayer, digest(archive), len(archive))
	}
	return func(w http.ResponseWriter, r *http.Request) {
		body, found := files[strings.TrimPrefix(r.URL.Path, "/v2/charts/cache/")]
		switch {
		case r.Header.Get("Authorization") != "Bearer anonymous":
			w.Header().Set("WWW-Authenticate", `Bearer realm="https://`+r.Host+`/token"`)
			w.WriteHeader(http.StatusUnauthorized)
		case !found:
			w.WriteHeader(http.StatusNotFound)
		default:
			w.Header().Set("Content-Type", "application/vnd.oci.image.manifest.v1+json")
			w.Header().Set("Docker-Content-Digest", digest(body))
			fmt.Fprint(w, body)
		}
	}
}

func TestFetch(t *testing.T) {
	client, host, _ := serve(t)
	for _, c := range []struct{ repository, version, want string }{
		{"https://HOST/stable", "1.2.0", "/stable/archives/cache-1.2.0.tgz"},
		{"https://HOST/stable/", "~1.2", "/stable/archives/cache-1.2.0.tgz"},
		{"https://HOST/stable", "1.x", "/archives/cache-1.10.0.tgz"},
		{"https://HOST/stable", "", "/archives/cache-1.10.0.tgz"},
		{"https://HOST/stable", ">=1.0.0-0", "/stable/archives/cache-2.0.0-rc.1.tgz"},
		{"https://HOST/json", "3", "/json/archives/c.tgz"},
		{"https://HOST/moved", "1.0.0", "oci 1.0.0"},
		{"oci://HOST/charts", "1.0.0", "oci 1.0.0"},
		{"oci://HOST/charts/", "1.1.0+build.7", "oci 1.1.0_build.7"},
		{"oci://HOST/charts", "^1", "oci 1.1.0_build.7"},
	} {
		archive, err := client.Fetch(t.Context(), strings.Replace(c.repository, "HOST", host, 1), "cache", c.version)
		require.NoError(t, err, c)
		assert.Equal(t, c.want, string(archive), c)
	}
}

func TestFetchFails(t *testing.T) {
	client, host, _ := serve(t)
	for _, c := range []struct{ repository, name, version, want string }{
		{"https://HOST/stable", "cache", "4.x", "no version fits 4.x"},
		{"https://HOST/stable", "cache", "newest", `"newest" is not a version`},
		{"https://HOST/stable", "cache", "0.1.0", "no address for version 0.1.0"},
		{"https://HOST/stable", "store", "1", "no such chart"},
		{"https://HOST/site", "cache", "1", "not the index of a Helm repository"},
		{"https://me:hunter2@HOST/gone?token=hunter2", "cache", "1", "index.yaml: 404 Not Found"},
		{"https://me:hunter2@HOST/%zz", "cache", "1", "not a URL"},
		{"https://HOST/private", "cache", "1", "401 Unauthorized; " + ErrPrivate.Error()},
		{"oci://HOST/private", "cache", "1.0.0", ErrPrivate.Error()},
		{"oci://HOST/charts", "cache", "5.0.0", "not found"},
		{"s3://bucket/charts", "cache", "1", "only http, https and oci"},
		{"@internal", "cache", "1", "write its URL"},
	} {
		_, err := client.Fetch(t.Context(), strings.Replace(c.repository, "HOST", host, 1), c.name, c.version)
		require.ErrorContains(t, err, c.want)
		assert.ErrorContains(t, err, "chart "+c.name)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestFetchDownloadsOnce(t *testing.T) {
	client, host, requests := serve(t)
	for range 3 {
		_, err := client.Fetch(t.Context(), "https://"+host+"/stable", "queue", "9.0.0")
		require.NoError(t, err)
	}
	assert.EqualValues(t, 2, requests.Load(), "the index and the archive")
}

func TestEntryOfCutsOneChart(t *testing.T) {
	assert.Equal(t, "\n  queue:\n  - version: 9.0.0\n    urls: [archives/queue-9.0.0.tgz]\n", string(entryOf([]byte(index), "queue")))
	assert.True(t, strings.HasSuffix(string(entryOf([]byte(index), "cache")), "- version: 0.1.0\n"))
}
