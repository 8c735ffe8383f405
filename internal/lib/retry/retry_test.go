package retry

import (
	"context"
	"errors"
	"io"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestPolicy(t *testing.T) {
	isEOF := func(err error) bool { return errors.Is(err, io.EOF) }
	for name, c := range map[string]struct {
		policy  Policy
		results []error
		seconds []int
		want    error
	}{
		"doubles up to the longest pause": {Policy{MaxPause: 3 * time.Second}, []error{io.EOF, io.EOF, io.EOF, nil}, []int{0, 1, 3, 6}, nil},
		"stops at another error":          {Policy{}, []error{io.EOF, io.EOF, io.ErrClosedPipe}, []int{0, 1, 2}, io.ErrClosedPipe},
		"gives up with the last error":    {Policy{Timeout: time.Second}, []error{io.EOF, io.EOF, nil}, []int{0, 1}, io.EOF},
		"ends with its context":           {Policy{MaxPause: time.Hour}, slices.Repeat([]error{io.EOF}, 5), []int{0, 1, 3, 7}, context.DeadlineExceeded},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
			defer cancel()
			c.policy.If, c.policy.Pause = isEOF, time.Second
			var seconds []int
			began := time.Now()
			err := c.policy.Do(ctx, func() error {
				seconds = append(seconds, int(time.Since(began).Seconds()))
				return c.results[len(seconds)-1]
			})
			if !errors.Is(err, c.want) || !slices.Equal(seconds, c.seconds) {
				t.Errorf("%s: tried at %v and gave %v, want %v and %v", name, seconds, err, c.seconds, c.want)
			}
		})
	}
}
