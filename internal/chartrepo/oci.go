package chartrepo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path"
	"strings"

	"github.com/Masterminds/semver/v3"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"
)

// The media types of a chart's layer, since and before Helm 3.7.
const (
	chartLayer       = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
	legacyChartLayer = "application/tar+gzip"
)

func (c *Client) fromRegistry(ctx context.Context, repository *url.URL, wanted chart) ([]byte, error) {
	return c.pull(ctx, path.Join(repository.Host, repository.Path, wanted.name), wanted.version)
}

func (c *Client) pull(ctx context.Context, reference, version string) ([]byte, error) {
	repository, err := remote.NewRepository(reference)
	if err != nil {
		return nil, err
	}
	repository.Client = &auth.Client{Client: c.http, Cache: auth.NewCache()}
	archive, err := archiveIn(ctx, repository, version)
	failure, answered := errors.AsType[*errcode.ErrorResponse](err)
	if answered && refused(failure.StatusCode) || errors.Is(err, auth.ErrBasicCredentialNotFound) {
		return nil, fmt.Errorf("the registry refuses anonymous access; %w", ErrPrivate)
	}
	return archive, err
}

func archiveIn(ctx context.Context, repository *remote.Repository, version string) ([]byte, error) {
	tag, err := tagFor(ctx, repository, version)
	if err != nil {
		return nil, err
	}
	data, err := fetchManifest(ctx, repository, tag)
	if err != nil {
		return nil, err
	}
	var manifest ocispec.Manifest
	if err := json.Unmarshal(data, &manifest); err != nil {
		return nil, fmt.Errorf("the manifest of %s: %w", tag, err)
	}
	for _, layer := range manifest.Layers {
		if layer.MediaType != chartLayer && layer.MediaType != legacyChartLayer {
			continue
		}
		if layer.Size > maxDownload {
			return nil, errTooLarge
		}
		return content.FetchAll(ctx, repository, layer)
	}
	return nil, fmt.Errorf("%s is not a Helm chart", tag)
}

// tagFor resolves version. A tag cannot hold "+", so Helm writes "_" for it.
func tagFor(ctx context.Context, repository *remote.Repository, version string) (string, error) {
	if _, err := semver.StrictNewVersion(strings.TrimPrefix(version, "v")); err == nil {
		return strings.ReplaceAll(version, "+", "_"), nil
	}
	tags, err := registry.Tags(ctx, repository)
	if err != nil {
		return "", err
	}
	versions := make([]string, len(tags))
	for i, tag := range tags {
		versions[i] = strings.ReplaceAll(tag, "_", "+")
	}
	i, err := pick(versions, version)
	if err != nil {
		return "", err
	}
	return tags[i], nil
}

// maxManifest is the size that registries must accept.
const maxManifest = 4 << 20

func fetchManifest(ctx context.Context, repository *remote.Repository, tag string) ([]byte, error) {
	descriptor, body, err := repository.FetchReference(ctx, tag)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	if descriptor.Size > maxManifest {
		return nil, fmt.Errorf("the manifest of %s is larger than %d MiB", tag, maxManifest>>20)
	}
	return content.ReadAll(body, descriptor)
}
