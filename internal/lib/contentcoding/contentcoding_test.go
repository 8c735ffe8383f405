package contentcoding

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"io"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
)

func TestUnpack(t *testing.T) {
	const text = "id\n1\n"
	var gzipped, deflated, zstandard bytes.Buffer
	encoder, _ := zstd.NewWriter(&zstandard)
	for _, out := range []io.WriteCloser{gzip.NewWriter(&gzipped), zlib.NewWriter(&deflated), encoder} {
		_, _ = io.WriteString(out, text)
		_ = out.Close()
	}
	for _, c := range []struct{ header, body, want, fault string }{
		{"gzip", gzipped.String(), text, ""},
		{"aws-chunked, X-GZIP", gzipped.String(), text, ""},
		{"deflate", deflated.String(), text, ""},
		{"zstd", zstandard.String(), text, ""},
		{"UTF-8", text, text, ""},
		{"gzip", "", "", ""},
		{"gzip", gzipped.String()[:gzipped.Len()-4], "", "cut short"},
		{"gzip", text + text + text, "", "cannot be unpacked"},
		{"br", text, "", "only gzip, deflate and zstd"},
	} {
		var got []byte
		content, err := Unpack(io.NopCloser(strings.NewReader(c.body)), c.header)
		if err == nil {
			got, err = io.ReadAll(content)
			_ = content.Close()
		}
		if err == nil && (c.fault != "" || string(got) != c.want) || err != nil && (c.fault == "" || !strings.Contains(err.Error(), c.fault)) {
			t.Errorf("%q as %s gives %q, %v", c.body, c.header, got, err)
		}
	}
}
