package deps

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/pintail-data/pintail/internal/frontend/dbt/manifest"
)

// DefaultHub is dbt's own.
const DefaultHub = "https://hub.getdbt.com/"

func download(ctx context.Context, url string, use func(io.Reader) error) error {
	request, err := retryablehttp.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	client := retryablehttp.NewClient()
	client.Logger, client.RetryMax = nil, 2
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", request.URL.Redacted(), response.Status)
	}
	return use(response.Body)
}

// fromHub gets the pinned version if that is allowed, and else the latest that is.
func (in Installer) fromHub(ctx context.Context, w wish, pinned, into string) (best string, err error) {
	var listing struct {
		Versions map[string]struct{ Downloads struct{ Tarball string } }
	}
	url := strings.TrimSuffix(in.Hub, "/") + "/api/v1/" + w.text("package") + ".json"
	if err := download(ctx, url, func(body io.Reader) error { return json.NewDecoder(body).Decode(&listing) }); err != nil {
		return "", err
	}
	rules := strings.Split(strings.Join(manifest.Texts(manifest.Get(w.entry, "version")), ","), ",")
	for version := range listing.Versions {
		isOffered := !strings.Contains(version, "-") || manifest.Flag(manifest.Get(w.entry, "install_prerelease")) || slices.Contains(rules, version)
		if isOffered && allows(rules, version) && (best == "" || version == pinned || best != pinned && compare(version, best) > 0) {
			best = version
		}
	}
	if best == "" {
		return "", fmt.Errorf("the hub has no version that is %s", strings.Join(rules, " and "))
	}
	return best, unpack(ctx, listing.Versions[best].Downloads.Tarball, into)
}

func allows(rules []string, version string) bool {
	return !slices.ContainsFunc(rules, func(rule string) bool {
		bound := strings.TrimLeft(rule, " <>=")
		sign := cmp.Or(strings.TrimSpace(strings.TrimSuffix(rule, bound)), "=")
		return bound != "" && !strings.Contains(sign, []string{"<", "=", ">"}[compare(version, strings.TrimSpace(bound))+1])
	})
}

// compare orders versions. A prerelease comes before its release.
func compare(a, b string) int {
	key := func(version string) (numbers [3]int, prerelease string) {
		version, prerelease, _ = strings.Cut(strings.TrimPrefix(version, "v"), "-")
		for i, part := range strings.SplitN(version, ".", len(numbers)) {
			numbers[i], _ = strconv.Atoi(part) // Anything else counts as 0.
		}
		return numbers, cmp.Or(prerelease, "~")
	}
	x, xPre := key(a)
	y, yPre := key(b)
	return cmp.Or(slices.Compare(x[:], y[:]), cmp.Compare(xPre, yPre))
}

// unpack writes the plain files of a gzipped tar, without the one folder that holds them.
func unpack(ctx context.Context, url, into string) error {
	return download(ctx, url, func(body io.Reader) error {
		unzipped, err := gzip.NewReader(body)
		if err != nil {
			return err
		}
		for archive := tar.NewReader(unzipped); ; {
			header, err := archive.Next()
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			_, name, _ := strings.Cut(strings.TrimPrefix(header.Name, "./"), "/")
			if header.Typeflag != tar.TypeReg || name == "" {
				continue
			}
			if !filepath.IsLocal(name) {
				return fmt.Errorf("the archive's file %s would leave its folder", header.Name)
			}
			if err := save(filepath.Join(into, name), archive); err != nil {
				return err
			}
		}
	})
}

func save(name string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
