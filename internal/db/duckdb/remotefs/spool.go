package remotefs

import (
	"cmp"
	"io"
	"io/fs"
	"os"
	"sort"
	"sync"
)

// A spool is a statement's one scratch file, which holds any number of objects.
// It has no name, so nothing is left however the process ends.
type spool struct {
	folder string

	mu     sync.Mutex
	file   *os.File
	size   int64
	closed bool
}

// reserve returns the offset of some new room in the file.
func (s *spool) reserve(size int64) (offset int64, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return 0, fs.ErrClosed
	}
	if s.file == nil {
		folder := cmp.Or(s.folder, os.TempDir())
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return 0, err
		}
		if s.file, err = os.CreateTemp(folder, "spool-"); err != nil {
			return 0, err
		}
		if err := os.Remove(s.file.Name()); err != nil {
			return 0, err
		}
	}
	s.size += size
	return s.size - size, nil
}

func (s *spool) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed = true; s.file != nil {
		_ = s.file.Close() // Its content is of no more use.
	}
}

// A spooled is one object in a spool. It is written from start to end, and then read.
type spooled struct {
	spool *spool
	runs  []run
	size  int64
}

// A run is an extent of an object, and where it lies in the spool.
type run struct {
	extent
	at int64
}

func (s *spooled) Write(data []byte) (int, error) {
	size := int64(len(data))
	at, err := s.spool.reserve(size)
	if err != nil {
		return 0, err
	}
	if last := len(s.runs) - 1; last >= 0 && s.runs[last].at+s.runs[last].size() == at {
		s.runs[last].end += size
	} else {
		s.runs = append(s.runs, run{extent{s.size, s.size + size}, at})
	}
	s.size += size
	return s.spool.file.WriteAt(data, at)
}

func (s *spooled) ReadAt(buffer []byte, offset int64) (int, error) {
	filled := 0
	for i := sort.Search(len(s.runs), func(i int) bool { return s.runs[i].end > offset }); filled < len(buffer); i++ {
		if i == len(s.runs) {
			return filled, io.EOF
		}
		next, rest := s.runs[i], buffer[filled:]
		count, err := s.spool.file.ReadAt(rest[:min(int64(len(rest)), next.end-offset)], next.at+offset-next.start)
		if filled, offset = filled+count, offset+int64(count); err != nil {
			return filled, err
		}
	}
	return filled, nil
}
