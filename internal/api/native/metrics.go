package native

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/VictoriaMetrics/metrics"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/events"
)

// A meter counts what ends as it hears of it, and reads the rest when it is scraped.
type meter struct {
	*server
	version string
	set     *metrics.Set

	taskSeconds, runSeconds *metrics.PrometheusHistogram
	// counted has when recent runs ended, since one that is stopped by hand is announced twice.
	counted map[string]time.Time
}

func newMeter(x *server, version string) *meter {
	m := &meter{server: x, version: version, set: metrics.NewSet(), counted: map[string]time.Time{}}
	seconds := []float64{0.01, 0.1, 1, 5, 15, 60, 300, 900, 3600, 4 * 3600, 24 * 3600}
	m.taskSeconds = m.set.NewPrometheusHistogramExt("pintail_task_duration_seconds", seconds)
	m.runSeconds = m.set.NewPrometheusHistogramExt("pintail_run_duration_seconds", seconds)
	// A series that starts at zero lets an alert see its first increase.
	for _, state := range []dag.State{dag.Success, dag.Failed, dag.Skipped, dag.UpstreamFailed} {
		m.ended("tasks", state)
	}
	m.ended("runs", dag.Success)
	m.ended("runs", dag.Failed)
	go m.follow(x.scheduler.Events.Subscribe(context.Background()), m.set.NewCounter("pintail_metrics_gaps_total"))
	return m
}

func (m *meter) ended(what string, state dag.State) *metrics.Counter {
	return m.set.GetOrCreateCounter(labelled("pintail_"+what+"_ended_total", "state", string(state)))
}

// follow counts for as long as the process lives.
func (m *meter) follow(changes <-chan events.Event, gaps *metrics.Counter) {
	for {
		for event := range changes {
			switch {
			case !event.State.Finished(), event.Relayed:
			case event.Kind == events.TaskChanged:
				m.countTask(event.Task)
			case event.Kind == events.RunChanged:
				m.countRun(event)
			}
		}
		changes = m.scheduler.Events.Subscribe(context.Background())
		gaps.Inc()
	}
}

func (m *meter) countTask(task *model.Instance) {
	if !task.Started.IsZero() {
		m.taskSeconds.Update(task.TotalDuration().Seconds())
	}
	m.ended("tasks", task.State).Inc()
}

func (m *meter) countRun(event events.Event) {
	const remembered = 1024
	run, err := m.scheduler.Run(context.Background(), event.DagID, event.RunID)
	if err == nil && run.State.Finished() { // Otherwise it has since been deleted or cleared.
		if m.counted[run.Key].Equal(run.Ended) {
			return
		}
		if len(m.counted) == remembered {
			clear(m.counted)
		}
		m.counted[run.Key] = run.Ended
		m.runSeconds.Update(run.Duration().Seconds())
	}
	m.ended("runs", event.State).Inc()
}

func (m *meter) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	if err := m.writeGauges(req.Context(), w); err != nil {
		route.Fail(w, req, err)
		return
	}
	m.set.WritePrometheus(w)
	metrics.WriteProcessMetrics(w)
	metrics.WriteFDMetrics(w)
}

// writeGauges writes nothing if it fails.
func (m *meter) writeGauges(ctx context.Context, w io.Writer) error {
	open, err := m.service.Records().OpenRunsByState(ctx)
	if err != nil {
		return err
	}
	pools, err := m.service.Pools(ctx)
	if err != nil {
		return err
	}
	fleet, err := m.service.Workers(ctx, nil)
	if err != nil {
		return err
	}
	gauge := func(name string, value int) { metrics.WriteGaugeUint64(w, name, uint64(value)) }
	snapshot := m.scheduler.Library.Snapshot()
	gauge(labelled("pintail_build_info", "version", m.version), 1)
	gauge("pintail_dags", len(snapshot.DAGs))
	gauge("pintail_import_errors", len(snapshot.Errors))
	for _, state := range []string{string(dag.Queued), string(dag.Running)} {
		gauge(labelled("pintail_runs", "state", state), open[state])
	}
	for _, pool := range pools {
		gauge(labelled("pintail_pool_slots", "pool", pool.Name), pool.Slots)
	}
	for _, pool := range pools {
		gauge(labelled("pintail_pool_slots_used", "pool", pool.Name), pool.InUse)
	}
	if fleet.Clustered {
		m.writeFleet(fleet, gauge)
	}
	return nil
}

// labelled names a series. Prometheus knows fewer escapes than %q writes.
func labelled(metric, label, value string) string {
	return fmt.Sprintf(`%s{%s="%s"}`, metric, label, labelEscapes().Replace(value))
}

var labelEscapes = sync.OnceValue(func() *strings.Replacer { return strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`) })

// writeFleet writes the gauges of a cluster.
func (m *meter) writeFleet(fleet *wire.FleetResponse, gauge func(name string, value int)) {
	var leads, workers, slots, running int
	if m.scheduler.Leads() {
		leads = 1
	}
	for _, worker := range fleet.Workers {
		if running += worker.Running; !worker.Draining {
			workers, slots = workers+1, slots+worker.Concurrency
		}
	}
	gauge("pintail_leader", leads)
	gauge("pintail_servers", len(fleet.Servers))
	gauge("pintail_workers", workers)
	gauge("pintail_worker_slots", slots)
	gauge("pintail_tasks_running", running)
	for _, queue := range fleet.Queues {
		gauge(labelled("pintail_queue_tasks", "queue", queue.Name), queue.Queued)
	}
	for _, queue := range fleet.Queues {
		gauge(labelled("pintail_queue_workers", "queue", queue.Name), queue.Workers)
	}
}
