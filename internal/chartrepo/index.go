package chartrepo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"

	"go.yaml.in/yaml/v3"
)

// release is one version of a chart in a repository's index.yaml.
type release struct {
	Version string   `yaml:"version"`
	URLs    []string `yaml:"urls"`
}

func (c *Client) fromIndex(ctx context.Context, repository *url.URL, wanted chart) ([]byte, error) {
	indexURL := repository.JoinPath("index.yaml")
	index, err := c.get(ctx, indexURL)
	if err != nil {
		return nil, err
	}
	releases, err := releasesOf(index, wanted.name)
	if err != nil {
		return nil, err
	}
	versions := make([]string, len(releases))
	for i, release := range releases {
		versions[i] = release.Version
	}
	i, err := pick(versions, wanted.version)
	if err != nil {
		return nil, err
	}
	if len(releases[i].URLs) > 0 {
		if archive, err := indexURL.Parse(releases[i].URLs[0]); err == nil {
			if archive.Scheme == "oci" {
				return c.pull(ctx, archive.Host+archive.Path, versions[i])
			}
			return c.get(ctx, archive)
		}
	}
	return nil, fmt.Errorf("index.yaml has no address for version %s", versions[i])
}

func releasesOf(index []byte, name string) ([]release, error) {
	// The index of a large repository takes hundreds of megabytes to decode
	// whole, so first try just the lines where Helm writes this chart.
	var entries map[string][]release
	if yaml.Unmarshal(entryOf(index, name), &entries) == nil && len(entries[name]) > 0 {
		return entries[name], nil
	}
	var whole struct {
		Entries map[string][]release `yaml:"entries"`
	}
	if yaml.Unmarshal(index, &whole) != nil || whole.Entries == nil {
		return nil, errors.New("index.yaml is not the index of a Helm repository")
	}
	if len(whole.Entries[name]) == 0 {
		return nil, errors.New("the repository has no such chart")
	}
	return whole.Entries[name], nil
}

// entryOf returns the key "  name:" with the lines that belong to it, or nil.
func entryOf(index []byte, name string) []byte {
	key := []byte("\n  " + name + ":\n")
	start := bytes.Index(index, key)
	if start < 0 {
		return nil
	}
	end := start + len(key)
	for line := range bytes.Lines(index[end:]) {
		if !bytes.HasPrefix(line, []byte("   ")) && !bytes.HasPrefix(line, []byte("  -")) && len(bytes.TrimSpace(line)) > 0 {
			break
		}
		end += len(line)
	}
	return index[start:end]
}

func (c *Client) get(ctx context.Context, address *url.URL) ([]byte, error) {
	file := path.Base(address.Path)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, withoutURL(file, err)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, withoutURL(file, err)
	}
	defer response.Body.Close()
	switch {
	case refused(response.StatusCode):
		return nil, fmt.Errorf("%s: %s; %w", file, response.Status, ErrPrivate)
	case response.StatusCode != http.StatusOK:
		return nil, fmt.Errorf("%s: %s", file, response.Status)
	}
	return readAll(response.Body)
}

// withoutURL drops the address from err, since its query may hold a token.
func withoutURL(file string, err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("%s: %w", file, err)
}
