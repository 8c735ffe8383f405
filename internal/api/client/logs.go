package client

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/internal/model"
)

// readLog gives each line that a try has logged so far.
func (c *Client) readLog(ctx context.Context, run *model.Run, instance *model.Instance, try int, take func(line string) error) error {
	for token := "0"; token != ""; {
		var page struct {
			Content []struct{ Event string }
			Next    string `json:"continuation_token"`
		}
		rest := path("/taskInstances/%s/logs/%s?map_index=%s&token=%s", instance.TaskID, try, instance.MapIndex, token)
		if err := c.get(ctx, runPath(run)+rest, &page); err != nil || len(page.Content) == 0 {
			return err
		}
		for _, line := range page.Content {
			if err := take(line.Event); err != nil {
				return err
			}
		}
		token = page.Next
	}
	return nil
}

// CopyLog writes the log of one try at an instance.
func (c *Client) CopyLog(ctx context.Context, to io.Writer, run *model.Run, instance *model.Instance, try int) error {
	return c.readLog(ctx, run, instance, try, func(line string) error {
		_, err := io.WriteString(to, line+"\n")
		return err
	})
}

// LogTail gives up to some last lines that the task itself wrote, or none if the
// log cannot be read.
func (c *Client) LogTail(ctx context.Context, run *model.Run, instance *model.Instance, lines int) []string {
	var tail, beforeFailure []string
	failed := false
	err := c.readLog(ctx, run, instance, instance.TryNumber, func(line string) error {
		if strings.HasPrefix(line, model.FailureMark) {
			failed, beforeFailure = true, slices.Clone(tail)
		}
		tail = append(tail[max(len(tail)-lines+1, 0):], line)
		return nil
	})
	switch {
	case err != nil:
		return nil
	case failed:
		return beforeFailure
	}
	return tail
}
