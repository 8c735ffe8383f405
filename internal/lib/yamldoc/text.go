package yamldoc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

// ReadFile returns a file's text, as Decode gives it. A file over
// dag.MaxFileBytes is refused. Problems call the file by name.
// A path that ends in a slash gives the names of a folder's files, one on each line.
func ReadFile(path, name string) (string, error) {
	if strings.HasSuffix(path, "/") {
		return listFiles(path)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, model.MaxFileBytes+1))
	if err != nil {
		return "", err
	}
	if len(data) > model.MaxFileBytes {
		return "", tooLarge(name)
	}
	return Decode(name, data)
}

func listFiles(folder string) (string, error) {
	entries, err := os.ReadDir(folder)
	var names []string
	for _, entry := range entries {
		name, isFolder := entry.Name(), entry.IsDir()
		if entry.Type() == os.ModeSymlink {
			target, err := os.Stat(folder + name)
			isFolder = err == nil && target.IsDir()
		}
		if isFolder {
			name += "/"
		}
		names = append(names, name)
	}
	return strings.Join(names, "\n"), err
}

// Decode turns UTF-8, or what a byte order mark announces, into text whose
// lines end in \n. Its error is a *dag.Problem.
func Decode(name string, data []byte) (string, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), data)
	if err != nil {
		at := positionAfter(name, string(text))
		return "", model.Problemf(at, "the text is not UTF-8; save the file as UTF-8")
	}
	return string(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))), nil
}

// AsProblem turns an error from ReadFile into a problem with the file called name.
func AsProblem(name string, err error) *model.Problem {
	if problem, ok := errors.AsType[*model.Problem](err); ok {
		return problem
	}
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		err = pathErr.Err
	}
	return model.Problemf(dag.Position{File: name}, "cannot read the file: %v", err)
}

func tooLarge(name string) *model.Problem {
	return &model.Problem{
		At:      dag.Position{File: name},
		Message: fmt.Sprintf("the file is over the limit of %d MiB; split it up", model.MaxFileBytes>>20),
	}
}

// positionAfter returns the place that follows the start of a file.
func positionAfter(name, start string) dag.Position {
	lastLine := start[strings.LastIndexByte(start, '\n')+1:]
	return dag.Position{File: name, Line: strings.Count(start, "\n") + 1, Column: utf8.RuneCountInString(lastLine) + 1}
}
