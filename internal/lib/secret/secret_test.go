package secret

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/pintail-data/pintail/dag"
)

func TestMask(t *testing.T) {
	var m Masker
	m.Add("", "pw", "abcdef", "defghi", `it's "é" a/b`, "first line of key\nsecond line of key\n")
	for text, want := range map[string]string{
		"pw pwd upw (pw)":                     "*** pwd upw (***)",
		"xabcdefghix":                         "x***x",
		"it%27s+%22%C3%A9%22+a%2Fb":           "***",
		`it's \"\u00e9\" a/b`:                 "***",
		`'it''s "é" a/b' 'it'\''s "é" a/b'`:   "'***' '***'",
		"> second line of key":                "> ***",
		"md:x?motherduck_token=unseen&a=1":    "md:x?motherduck_token=***&a=1",
		"'md:x?token=unseen' /list?token=2":   "'md:x?token=***' /list?token=2",
		"pg://ann:un@seen@h/db s3://conn@b/k": "pg://ann:***@h/db s3://conn@b/k",
		`{"access_token": "unseen", "n": 1}`:  `{"access_token": "***", "n": 1}`,
		"http://h:80/a@b":                     "http://h:80/a@b",
	} {
		if got := m.Mask(text); got != want || m.Holds(text) != (text != want) {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestValueAndError(t *testing.T) {
	var m Masker
	m.Add("hunter2", "123456")
	value := new(dag.Object).Set("hunter2", []any{int64(123456), int64(7), dag.Path{URL: "a/hunter2"}})
	if got := string(dag.AppendJSON(nil, m.Value(value))); got != `{"***":["***",7,{"type":"path","url":"a/***"}]}` {
		t.Errorf("got %s", got)
	}
	if err := m.Error(fmt.Errorf("hunter2: %w", io.EOF)); err.Error() != "***: EOF" || !errors.Is(err, io.EOF) {
		t.Errorf("got %v", err)
	}
}

func TestWriterAgreesWithMask(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secrets := rapid.SliceOfN(rapid.StringMatching(`[ab]{1,14}`), 1, 4).Draw(t, "secrets")
		parts := append([]string{"a", "b", " ", "\n", "x://u:", "@", "motherduck_token=", "access_token': '", "'", strings.Repeat("-", 300)}, secrets...)
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(parts), 0, 40).Draw(t, "text"), "")
		var m Masker
		m.Add(secrets...)
		var out bytes.Buffer
		w := m.Writer(&out)
		for chunk := range slices.Chunk([]byte(text), rapid.IntRange(1, 40).Draw(t, "size")) {
			_, _ = w.Write(chunk)
		}
		if err := w.Close(); err != nil || out.String() != m.Mask(text) {
			t.Fatalf("got %q, %v; want %q", out.String(), err, m.Mask(text))
		}
		for _, secret := range secrets {
			if len(secret) >= shortestInWord && strings.Contains(out.String(), secret) {
				t.Fatalf("%q shows in %q", secret, out.String())
			}
		}
	})
}

func TestWriterHoldsBackOnlyAPossibleSecret(t *testing.T) {
	var m Masker
	m.Add("hunter2")
	var out bytes.Buffer
	if _, err := io.WriteString(m.Writer(&out), "a hat, a hun"); err != nil || out.String() != "a hat, a " {
		t.Errorf("got %q, %v", out.String(), err)
	}
}

func BenchmarkWriter(b *testing.B) {
	var m Masker
	for i := range 100 {
		m.Add(fmt.Sprintf("s3cret/number %d", i))
	}
	text := bytes.Repeat([]byte("12:00:01 copied rows=1000 to the orders table in the warehouse\n"), 1<<14)
	w := m.Writer(io.Discard)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		_, _ = w.Write(text)
	}
}

func TestCipher(t *testing.T) {
	keyFile := filepath.Join(t.TempDir(), "home", "secret.key")
	if _, err := NewCipher(keyFile, "").Open([]byte("x")); err == nil || !strings.Contains(err.Error(), "restore "+keyFile) {
		t.Errorf("with no key, got %v", err)
	}
	sealed := make([][]byte, 8)
	var racers sync.WaitGroup
	for i := range sealed {
		racers.Go(func() { sealed[i], _ = NewCipher(keyFile, "").Seal([]byte("hunter2")) })
	}
	racers.Wait()
	key, _ := os.ReadFile(keyFile)
	for _, box := range sealed {
		if plain, err := NewCipher("", string(key)).Open(box); string(plain) != "hunter2" || bytes.Contains(box, plain) {
			t.Errorf("got %q, %v", plain, err)
		}
	}
	if info, err := os.Stat(keyFile); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the key file is %v, %v", info, err)
	}
	if _, err := NewCipher(keyFile, "another key").Open(sealed[0]); err == nil || !strings.Contains(err.Error(), KeyVariable) {
		t.Errorf("with the wrong key, got %v", err)
	}
}
