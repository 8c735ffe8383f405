package dag_test

import (
	"path"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/dag"
)

func FuzzPath(f *testing.F) {
	for _, url := range []string{"data/a.csv", "/", "file:///srv/a/", "s3://conn@lake/a//b", "abfss://c@a.dfs.core.windows.net/k", "https://ann:pw@h/a?b=c"} {
		f.Add(url, "b.tar.gz")
	}
	f.Fuzz(func(t *testing.T, url, step string) {
		p := dag.Path{URL: url}
		place := p.Location()
		if again := place.Path().Location(); again != place {
			t.Fatalf("%+v is read back as %+v", place, again)
		}
		if p.Stem()+p.Suffix() != p.Name() || p.Clean().Clean() != p.Clean() {
			t.Fatalf("%q is %q and %q, and %q when clean", p, p.Stem(), p.Suffix(), p.Clean())
		}
		if dag.PathFault(step, step) != "" || url == "" {
			return
		}
		child := p.Join(step)
		for _, relative := range []dag.Path{child, p.Parent()} {
			if there := relative.Location(); there.WithKey("") != place.WithKey("") {
				t.Fatalf("%q is not in the store of %q", relative, p)
			}
		}
		if place.IsLocal() && place.Key != "" && path.Clean(child.Location().Key) != path.Join(place.Key, step) {
			t.Fatalf("%q / %q is %q", p, step, child)
		}
		if !strings.Contains(step, "/") && step != "." && child.Name() != step {
			t.Fatalf("%q / %q has the name %q", p, step, child.Name())
		}
	})
}
