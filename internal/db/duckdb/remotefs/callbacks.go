package remotefs

// #include "adapter.h"
import "C"

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"runtime/cgo"
	"strings"
	"unsafe"
)

// The strings and buffers that these functions get are DuckDB's, and last only
// until they return.

//export remotefsOpen
func remotefsOpen(caller C.remotefs_caller, url string, optional C.bool, file *C.remotefs_file) *C.char {
	return onPath(caller, url, func(s *statement, url string) error {
		opened, err := s.open(url)
		if err == nil {
			*file = C.remotefs_file{handle: C.uintptr_t(cgo.NewHandle(opened)), size: C.int64_t(opened.info.Size), statement: C.uint64_t(s.number)}
			if modified := opened.info.Modified; !modified.IsZero() {
				file.modified_microseconds = C.int64_t(modified.UnixMicro())
			}
		} else if bool(optional) && errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}

//export remotefsCreate
func remotefsCreate(caller C.remotefs_caller, url string, inPlace C.bool, file *C.remotefs_file) *C.char {
	return onPath(caller, url, func(s *statement, url string) error {
		if inPlace {
			return fmt.Errorf("%s cannot be changed in place; work on a local file, and copy that", shown(url))
		}
		created, err := s.create(url)
		if err == nil {
			file.handle = C.uintptr_t(cgo.NewHandle(created))
		}
		return err
	})
}

//export remotefsRead
func remotefsRead(handle C.uintptr_t, buffer unsafe.Pointer, count, offset C.int64_t) *C.char {
	return answer(func() error {
		return cgo.Handle(handle).Value().(*reader).read(unsafe.Slice((*byte)(buffer), count), int64(offset))
	})
}

//export remotefsWrite
func remotefsWrite(handle C.uintptr_t, buffer unsafe.Pointer, count, offset C.int64_t) *C.char {
	return answer(func() error {
		return cgo.Handle(handle).Value().(*draft).write(unsafe.Slice((*byte)(buffer), count), int64(offset))
	})
}

//export remotefsRelease
func remotefsRelease(handle C.uintptr_t) { cgo.Handle(handle).Delete() }

//export remotefsGlob
func remotefsGlob(caller C.remotefs_caller, pattern string, packed **C.char) *C.char {
	return onPath(caller, pattern, func(s *statement, pattern string) error {
		urls, err := s.glob(pattern)
		if err == nil {
			*packed = pack(urls)
		}
		return err
	})
}

//export remotefsList
func remotefsList(caller C.remotefs_caller, folder string, packed **C.char) *C.char {
	return onPath(caller, folder, func(s *statement, folder string) error {
		names, err := s.list(folder)
		if err == nil {
			*packed = pack(names)
		}
		return err
	})
}

//export remotefsExists
func remotefsExists(caller C.remotefs_caller, url string, exists *C.bool) *C.char {
	return onPath(caller, url, func(s *statement, url string) error {
		found, err := s.exists(url)
		*exists = C.bool(found)
		return err
	})
}

//export remotefsUseFolder
func remotefsUseFolder(caller C.remotefs_caller, folder string) *C.char {
	return onPath(caller, folder, func(s *statement, folder string) error {
		s.useFolder(folder)
		return nil
	})
}

//export remotefsRename
func remotefsRename(caller C.remotefs_caller, from, to string) *C.char {
	return onPath(caller, from, func(s *statement, from string) error { return s.rename(from, strings.Clone(to)) })
}

//export remotefsRemove
func remotefsRemove(caller C.remotefs_caller, url string) *C.char {
	return onPath(caller, url, func(s *statement, url string) error {
		s.remove(url)
		return nil
	})
}

// onPath does work for the caller's statement, with a URL that it may keep.
func onPath(caller C.remotefs_caller, url string, work func(s *statement, url string) error) *C.char {
	return answer(func() error {
		s := cgo.Handle(caller.file_system).Value().(*FileSystem).statement(uint64(caller.connection))
		if s == nil {
			return fmt.Errorf("%s cannot be kept open beyond one statement; copy it to a local file first", shown(url))
		}
		return work(s, strings.Clone(url))
	})
}

// answer does work, and returns any error as DuckDB spells its exceptions. A
// panic is one too, since it must not unwind through C++.
func answer(work func() error) *C.char {
	err := withoutPanic(work)
	if err == nil {
		return nil
	}
	exception, _ := json.Marshal(map[string]string{"exception_type": "IO", "exception_message": err.Error()}) // Text always encodes.
	return C.CString(string(exception))
}

func withoutPanic(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a fault in Pintail's remote paths: %v", cause)
		}
	}()
	return work()
}

func pack(names []string) *C.char { return C.CString(strings.Join(names, "\x00") + "\x00") }
