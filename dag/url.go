package dag

import (
	"fmt"
	"slices"
	"strings"
)

// A Location is a path taken apart. Nothing in it is percent-decoded, so a key
// may hold any character.
type Location struct {
	// Scheme is empty for a plain local path.
	Scheme, ConnID string
	// Bucket is a bucket, a container or a web host. It is empty on a local disk.
	Bucket string
	// Host is set by Azure's own form, container@account.dfs.core.windows.net.
	Host string
	// Key is the rest. On a local disk it is the whole path.
	Key string
}

// Location takes the path apart.
func (p Path) Location() Location {
	scheme, rest, found := strings.Cut(p.URL, "://")
	if !found || scheme == "" || strings.Trim(strings.ToLower(scheme), "abcdefghijklmnopqrstuvwxyz0123456789+-") != "" {
		return Location{Key: p.URL}
	}
	place := Location{Scheme: strings.ToLower(scheme)}
	place.Bucket, place.Key, _ = strings.Cut(rest, "/")
	if at := strings.LastIndexByte(place.Bucket, '@'); at >= 0 && isAzureHost(place.Bucket[at+1:]) && !place.IsWeb() {
		place.Bucket, place.Host = place.Bucket[:at], place.Bucket[at+1:]
	}
	if at := strings.LastIndexByte(place.Bucket, '@'); at >= 0 {
		place.ConnID, place.Bucket = place.Bucket[:at], place.Bucket[at+1:]
	}
	if place.IsLocal() {
		place.Bucket, place.Key = "", strings.TrimPrefix(rest, place.ConnID+"@")
	}
	return place
}

func isAzureHost(host string) bool {
	return strings.Contains(host, ".dfs.core.") || strings.Contains(host, ".blob.core.")
}

// IsLocal reports whether the place is on this machine's disk.
func (p Location) IsLocal() bool { return p.Scheme == "" || p.Scheme == "file" || p.Scheme == "local" }

// IsWeb reports whether the place is an HTTP URL.
func (p Location) IsWeb() bool { return p.Scheme == "http" || p.Scheme == "https" }

// Path puts the place back together.
func (p Location) Path() Path {
	if p.Scheme == "" {
		return Path{URL: p.Key}
	}
	url := p.Scheme + "://"
	if p.ConnID != "" {
		url += p.ConnID + "@"
	}
	if p.IsLocal() {
		return Path{URL: url + p.Key}
	}
	url += p.Bucket
	if p.Host != "" {
		url += "@" + p.Host
	}
	return Path{URL: url + "/" + p.Key}
}

// WithKey returns the path of another key in the same bucket.
func (p Location) WithKey(key string) Path {
	p.Key = key
	return p.Path()
}

// Clean drops trailing slashes. Steps such as ".." and "//" stay, since an
// object's key may have them.
func (p Path) Clean() Path {
	place := p.Location()
	key := strings.TrimRight(place.Key, "/")
	if key == "" && place.IsLocal() && place.Key != "" {
		key = "/"
	}
	return place.WithKey(key)
}

// Join adds steps to the path. One that starts with a slash does not restart it.
func (p Path) Join(steps ...string) Path {
	for _, step := range steps {
		step = strings.Join(slices.DeleteFunc(strings.Split(step, "/"), func(name string) bool { return name == "." }), "/")
		place := p.Clean().Location()
		if place.Key != "" && place.Key != "/" {
			step = "/" + step
		}
		p = place.WithKey(place.Key + step)
	}
	return p.Clean()
}

// Parent is the folder that holds the path. A bucket is its own parent.
func (p Path) Parent() Path {
	place := p.Clean().Location()
	folder := place.Key[:strings.LastIndexByte(place.Key, '/')+1]
	if folder == "" && place.IsLocal() {
		folder = "."
	}
	return place.WithKey(folder).Clean()
}

// Name is the path's last step.
func (p Path) Name() string {
	key := p.Clean().Location().Key
	return key[strings.LastIndexByte(key, '/')+1:]
}

// Suffix is the name's last extension, with its dot.
func (p Path) Suffix() string {
	name := p.Name()
	if dot := strings.LastIndexByte(name, '.'); dot > 0 && dot < len(name)-1 {
		return name[dot:]
	}
	return ""
}

// Stem is the name without its suffix.
func (p Path) Stem() string { return strings.TrimSuffix(p.Name(), p.Suffix()) }

// WithName returns the path of a neighbour.
func (p Path) WithName(name string) (Path, error) {
	if p.Name() == "" {
		return p, fmt.Errorf("%s has no name to change", p)
	}
	if name == "" || strings.Contains(name, "/") {
		return p, fmt.Errorf("%q is not a file's name", name)
	}
	place := p.Clean().Location()
	return place.WithKey(strings.TrimSuffix(place.Key, p.Name()) + name), nil
}

// WithSuffix returns the path with another suffix, or with none.
func (p Path) WithSuffix(suffix string) (Path, error) {
	if suffix != "" && (suffix[0] != '.' || suffix == ".") {
		return p, fmt.Errorf("a suffix starts with a dot, and %q does not", suffix)
	}
	return p.WithName(p.Stem() + suffix)
}

// RelativeTo returns what follows folder in the path.
func (p Path) RelativeTo(folder Path) (string, error) {
	inner, outer := p.Clean().URL, strings.TrimSuffix(folder.Clean().URL, "/")
	rest, inside := strings.CutPrefix(inner, outer)
	if !inside || rest != "" && rest[0] != '/' {
		return "", fmt.Errorf("%s is not inside %s", p, folder)
	}
	return strings.TrimPrefix(rest, "/"), nil
}
