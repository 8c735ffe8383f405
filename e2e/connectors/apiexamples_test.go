package connectors

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
	"github.com/pintail-data/pintail/internal/connectors/object/objecttest"
)

// apiExample copies an example, and returns the --param that points it at a stand-in.
func apiExample(t *testing.T, name string, api http.HandlerFunc) (p *harness.Project, param string) {
	server := httptest.NewServer(api)
	t.Cleanup(server.Close)
	p = harness.NewProject(t)
	if err := os.CopyFS(p.Dir, os.DirFS("../../examples/"+name)); err != nil {
		t.Fatal(err)
	}
	return p, "--param=api=" + server.URL
}

// readings spells six rows as the weather service does.
func readings(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != "/timeseries" || r.FormValue("starttime") != "2026-01-01T00:00:00+00:00" || r.FormValue("endtime") != "2026-01-02T00:00:00+00:00" {
		http.Error(w, "wrong request", http.StatusBadRequest)
		return
	}
	var rows []map[string]any
	for hour := range 6 {
		row := map[string]any{}
		for i, field := range strings.Split(r.FormValue("param"), ",") {
			row[field] = []any{1.5, nil, "NaN"}[i%3]
		}
		row["fmisid"], row["time"] = 100662, fmt.Sprintf([]string{"20260101T%02d0000", "2026-01-01T%02d:00:00"}[hour%2], hour)
		rows = append(rows, row)
	}
	_ = json.NewEncoder(w).Encode(rows)
}

const readingTypes = `[{"types":"INTEGER TIMESTAMP_NS DOUBLE DOUBLE DOUBLE DOUBLE DOUBLE DOUBLE DOUBLE DOUBLE"}]`

func typesIn(file string) string {
	return "SELECT string_agg(column_type, ' ') AS types FROM (DESCRIBE FROM '" + file + "')"
}

func TestAirQualityInEveryStore(t *testing.T) {
	defaults := map[string]string{"s3": "AWS_DEFAULT", "gs": "GOOGLE_CLOUD_DEFAULT", "abfs": "WASB_DEFAULT"}
	for _, server := range append(objecttest.Servers(), objecttest.Server{Name: "local"}) {
		t.Run(server.Name, func(t *testing.T) {
			t.Parallel()
			p, api := apiExample(t, "air-quality", readings)
			base := "out/"
			if server.Start != nil {
				base = server.Scheme + "://airflow-tutorial-data/"
				p.Env = []string{"AIRFLOW_CONN_" + defaults[server.Scheme] + "=" + server.Start(t)}
			}
			run := p.Run(0, "run", "air_quality", api, "--param", "base="+base, "--logical-date", "2026-01-02")
			shown := harness.Compact(run.Tasks["analyze"].Result)
			if !strings.HasPrefix(shown, `[{"fmisid":100662,"time":"2026-01-01T00:00:00`) || strings.Count(shown, `"AQINDEX_PT1H_avg":null,"PM10_PT1H_avg":1.5`) != 5 {
				t.Errorf("the rows shown are %s", shown)
			}
			p.ExpectRows(typesIn(base+"air_quality_20260102.parquet"), readingTypes)
		})
	}
}

func TestAirQualityOnBadDays(t *testing.T) {
	var calls atomic.Int32
	p, api := apiExample(t, "air-quality", func(w http.ResponseWriter, _ *http.Request) {
		switch calls.Add(1) {
		case 1:
			http.Error(w, "Unknown producer", http.StatusBadRequest)
		case 2:
			fmt.Fprint(w, "[]")
		default:
			fmt.Fprint(w, `[{"time": "20260101T000000"}]`)
		}
	})
	for _, day := range []struct {
		status int
		want   string
	}{{1, "400 Bad Request: Unknown producer"}, {0, ""}, {1, `no record has the field "fmisid"`}} {
		run := p.Run(day.status, "run", "air_quality", api, "--param", "base=out", "--logical-date", "2026-01-02")
		if got := run.Tasks["get_air_quality_data"].Error; !strings.Contains(got, day.want) {
			t.Errorf("got %q, want %q", got, day.want)
		}
	}
	p.ExpectRows(typesIn("out/air_quality_20260102.parquet"), readingTypes)
	p.ExpectRows("FROM 'out/air_quality_20260102.parquet'", "[]")
}

func TestNightlyAPI(t *testing.T) {
	var newest, brokenAfter atomic.Int64
	asked := make(chan int64, 100)
	p, api := apiExample(t, "nightly-api", func(w http.ResponseWriter, r *http.Request) {
		after, _ := strconv.ParseInt(r.FormValue("after_id"), 10, 64)
		if asked <- after; after == brokenAfter.Load() {
			w.WriteHeader(http.StatusForbidden)
		}
		events, meta := []any{}, map[string]any{"next": nil}
		for id := after + 1; id <= min(after+2, newest.Load()); id++ {
			events = append(events, map[string]any{"id": id, "kind": "signup", "happened_at": "2026-01-01T09:30:00Z"})
		}
		if after+2 < newest.Load() {
			meta["next"] = fmt.Sprint("/events?after_id=", after+2)
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"data": events, "meta": meta})
	})
	const file = "dags/nightly_api.yaml"
	pipeline := p.Read(file)
	for _, night := range []struct {
		name, more          string
		newest, brokenAfter int64
		status, rows        int
		asked               []int64
	}{
		{"nothing yet", "", 0, -1, 0, 0, []int64{0}},
		{"two pages", "", 3, -1, 0, 3, []int64{0, 2}},
		{"nothing new", "", 3, -1, 0, 3, []int64{3}},
		{"a page fails", "", 6, 5, 1, 3, []int64{3, 5}},
		{"a later task fails", "  report: {bash: exit 1, depends_on: events}\n", 6, -1, 1, 6, []int64{3, 5}},
		{"the night after", "", 7, -1, 0, 7, []int64{6}},
	} {
		newest.Store(night.newest)
		brokenAfter.Store(night.brokenAfter)
		p.Write(file, pipeline+night.more)
		p.Run(night.status, "run", file, api)
		var got []int64
		for len(asked) > 0 {
			got = append(got, <-asked)
		}
		if !slices.Equal(got, night.asked) {
			t.Errorf("%s: asked for events after %v, want %v", night.name, got, night.asked)
		}
		p.ExpectRows("SELECT count(*) AS n, count(DISTINCT id) AS ids FROM events", fmt.Sprintf(`[{"n":%d,"ids":%[1]d}]`, night.rows))
	}
}
