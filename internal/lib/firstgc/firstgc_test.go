package firstgc

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"
)

func TestCollectionIsAsUsualAfterTheFirst(t *testing.T) {
	runtime.GC()
	sample := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if metrics.Read(sample); sample[0].Value.Uint64() != percent {
			return
		}
	}
	t.Error("collections are still put off")
}
