package airflow

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"syscall"
	"time"
)

// openSubprocessLog answers ResendLoggingFD, by which a task's subprocess, such as that of
// a virtualenv operator, asks for somewhere to write its log as JSON.
func (s *session) openSubprocessLog(child *net.UnixConn, id any) error {
	ours, theirs, err := os.Pipe()
	if err != nil {
		return err
	}
	defer func() { _ = theirs.Close() }()
	copied := make(chan struct{})
	go func() {
		defer close(copied)
		copyRecords(s.log, ours)
	}()
	s.cleanups = append(s.cleanups, func() {
		_ = ours.SetReadDeadline(time.Now().Add(time.Second)) // A stray process may hold it open.
		<-copied
		_ = ours.Close()
	})
	var frame bytes.Buffer
	err = writeFrame(&frame, id, fields{"type": "SentFDs", "fds": []int{}}, nil)
	_, _, sendErr := child.WriteMsgUnix(frame.Bytes(), syscall.UnixRights(int(theirs.Fd())), nil)
	return errors.Join(err, sendErr)
}

// copyRecords writes each record as program/pintail_logs.py would.
func copyRecords(log io.Writer, from io.Reader) {
	lines := bufio.NewReader(from)
	for {
		line, err := lines.ReadBytes('\n')
		var record struct {
			Level, Event string
			Exception    []struct {
				Type  string `json:"exc_type"`
				Value string `json:"exc_value"`
			}
		}
		if json.Unmarshal(line, &record) == nil {
			line = nil
			if level := cmp.Or(record.Level, "info"); level != "info" {
				line = fmt.Appendf(line, "%s: ", strings.ToUpper(level))
			}
			line = fmt.Appendln(line, record.Event)
			for _, exception := range record.Exception {
				line = fmt.Appendf(line, "%s: %s\n", exception.Type, exception.Value)
			}
		}
		_, _ = log.Write(line) // The log reports its own faults.
		if err != nil {
			return
		}
	}
}
