package secret

import (
	"io"
	"slices"
	"sync"
)

// chunkBytes bounds how much of one write is searched at a time.
const chunkBytes = 64 << 10

// Writer returns a writer that hides secrets on their way to w, even those
// split between writes. It holds back only what could be the start of one.
// Close writes that out, and leaves w open. It is safe for concurrent use.
func (m *Masker) Writer(w io.Writer) io.WriteCloser {
	return &writer{masker: m, to: w}
}

type writer struct {
	masker *Masker
	to     io.Writer

	mu sync.Mutex
	// window is the latest text. Up to done it has been dealt with, and is kept
	// because it bears on what follows.
	window []byte
	done   int
	// hiding says that what was last written stands for a secret.
	hiding bool
	masked []byte
}

func (w *writer) Write(text []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	written := 0
	for chunk := range slices.Chunk(text, chunkBytes) {
		w.window = append(w.window, chunk...)
		if err := w.release(w.masker.findSoFar(w.window)); err != nil {
			return written, err
		}
		written += len(chunk)
	}
	return written, nil
}

func (w *writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.release(w.masker.find(w.window), len(w.window))
}

// release writes out the settled part of the window, and slides the window on.
func (w *writer) release(spans []span, settled int) (err error) {
	out := w.masked[:0]
	for _, found := range spans {
		if found.start >= settled || found.end <= w.done {
			continue
		}
		if found.start >= w.done || !w.hiding {
			out = append(append(out, w.window[w.done:max(found.start, w.done)]...), Hidden...)
		}
		w.done, w.hiding = found.end, true
	}
	plain := w.window[w.done:max(settled, w.done)]
	if len(plain) > 0 {
		w.done, w.hiding = settled, false
	}
	if len(out) > 0 {
		out = append(out, plain...)
		w.masked = out
		_, err = w.to.Write(w.masked)
	} else if len(plain) > 0 {
		_, err = w.to.Write(plain)
	}
	past := max(settled-lookBehind, 0)
	w.window, w.done = w.window[:copy(w.window, w.window[past:])], w.done-past
	return err
}
