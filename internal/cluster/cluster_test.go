package cluster

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/engine"
	"github.com/pintail-data/pintail/internal/run/events"
	"github.com/pintail-data/pintail/internal/run/execute"
	"github.com/pintail-data/pintail/internal/store"
)

func TestEachInputIsSentOnceAndGetsItsOwnBatchsAnswer(t *testing.T) {
	const callers = 200
	refused := errors.New("refused")
	var sent []int
	b := batcher[int, []int]{send: func(inputs []int) ([]int, error) {
		if sent = append(sent, inputs...); slices.Contains(inputs, 0) {
			return inputs, refused
		}
		return inputs, nil
	}}
	var calling sync.WaitGroup
	for i := range callers {
		calling.Go(func() {
			if batch, err := b.do(i); !slices.Contains(batch, i) || errors.Is(err, refused) != slices.Contains(batch, 0) {
				t.Errorf("%d got %v, %v", i, batch, err)
			}
		})
	}
	calling.Wait()
	if len(sent) != callers {
		t.Errorf("%d inputs were sent, want %d", len(sent), callers)
	}
}

func TestAnAttemptsEndingSaysWhetherItBegan(t *testing.T) {
	reported := engine.Ending{Outcome: execute.Outcome{State: dag.Success, Result: int64(1) << 60}}
	if got := decodeEnding(&store.Attempt{Outcome: encodeEnding(reported)}); got.State != dag.Success || got.Result != reported.Result {
		t.Errorf("a reported one gave %+v", got)
	}
	if got := decodeEnding(&store.Attempt{}); !got.Returned || got.Interrupted != "" {
		t.Errorf("an unclaimed one gave %+v", got)
	}
	if got := decodeEnding(&store.Attempt{Claimed: model.Now(), Crashed: true}); got.Returned || got.Interrupted == "" || !got.Crashed {
		t.Errorf("one whose worker crashed gave %+v", got)
	}
}

func TestARelayedEventIsShortAndHasNoValues(t *testing.T) {
	task := &model.Instance{TaskID: "t", Item: "hunter2", Result: "hunter2", Error: &model.Problem{Message: strings.Repeat("x", 1<<20)}}
	line := string(encodeEvent(events.Event{Kind: events.TaskChanged, Task: task}))
	if strings.Contains(line, "hunter2") || len(line) > store.MaxMessageBytes || strings.Count(line, "\n") != 1 {
		t.Errorf("got %.2000s", line)
	}
}
