// Package tasklog keeps each attempt's log on the shared path: as a file on a
// disk, and as segments in a bucket.
package tasklog

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"strings"

	"github.com/pintail-data/pintail/internal/connectors/shared"
	"github.com/pintail-data/pintail/internal/model"
)

// A Log is one attempt's log. An attempt that writes nothing has no file.
type Log struct{ path shared.Path }

// Of returns the log of one try at an instance.
func Of(root shared.Path, run *model.Run, instance *model.Instance, try int) Log {
	// The checksum tells apart ids that differ only in case, or after 50 characters.
	name := fmt.Sprintf("%.50s-%08x", instance.TaskID, crc32.ChecksumIEEE([]byte(instance.TaskID)))
	if instance.MapIndex != model.NotMapped {
		name += fmt.Sprintf(".item%d", instance.MapIndex)
	}
	return Log{Folder(root, run).Join(fmt.Sprintf("%s.try%d.log", name, try))}
}

// Folder holds all of a run's logs.
func Folder(root shared.Path, run *model.Run) shared.Path {
	return root.Join("logs", run.DagID, run.Key)
}

// CopyTo writes the whole log to w.
func (l Log) CopyTo(ctx context.Context, w io.Writer) error {
	log, err := l.Open(ctx)
	if err != nil {
		return err
	}
	// Each read of a bucket is a request, so w must not choose their size.
	_, err = io.CopyBuffer(struct{ io.Writer }{w}, log, make([]byte, min(log.Size()+1, segmentBytes)))
	return errors.Join(err, log.Close())
}

// Rendered is where the attempt keeps the SQL or script that it ran, if that was a template.
func (l Log) Rendered() Log {
	l.path.URL = strings.TrimSuffix(l.path.URL, ".log") + ".rendered"
	return l
}

// Tail returns up to n last lines that the task itself wrote, or none if the
// log cannot be read.
func (l Log) Tail(ctx context.Context, n int) []string {
	const window = 8 << 10
	log, err := l.Open(ctx)
	if err != nil {
		return nil
	}
	defer func() { _ = log.Close() }()
	end, _ := log.readRange(max(log.Size()-window, 0), log.Size())
	if mark := bytes.LastIndex(end, []byte(model.FailureMark)); mark >= 0 {
		end = end[:mark]
	}
	if end = bytes.TrimRight(end, "\r\n"); len(end) == 0 {
		return nil
	}
	lines := strings.Split(string(end), "\n")
	return lines[max(len(lines)-n, 0):]
}
