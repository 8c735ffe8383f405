package events

import (
	"context"
	"testing"
	"testing/synctest"
)

func TestASlowSubscriberIsDroppedAndHoldsUpNobody(t *testing.T) {
	var bus Bus
	slow, quick := bus.Subscribe(t.Context()), bus.Subscribe(t.Context())
	for range backlog + 1 {
		bus.Publish(Event{Kind: StoreChanged})
		if event := <-quick; event.Kind != StoreChanged {
			t.Fatalf("got %+v", event)
		}
	}
	count := 0
	for range slow {
		count++
	}
	if count != backlog {
		t.Errorf("the slow subscriber got %d events, want %d", count, backlog)
	}
}

func TestASubscriptionEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var bus Bus
		ctx, cancel := context.WithCancel(t.Context())
		changes := bus.Subscribe(ctx)
		cancel()
		synctest.Wait()
		bus.Publish(Event{Kind: StoreChanged})
		if event, open := <-changes; open {
			t.Errorf("got %+v", event)
		}
	})
}
