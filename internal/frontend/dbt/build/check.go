package build

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/frontend/dbt/manifest"
	"github.com/pintail-data/pintail/internal/model"
)

// StoresFailures says whether a test keeps its failing rows in a table, in a view, or not at all.
func StoresFailures(n *manifest.Node) string {
	switch kind := n.Config.Text("store_failures_as"); {
	case kind == "table" || kind == "view":
		return kind
	case kind == "" && n.Config.Flag("store_failures", false):
		return "table"
	}
	return ""
}

func (j *job) test() error {
	calculation, limit := j.config("fail_calc", "count(*)"), each(j.node.Config.Texts("limit"), " limit %s", "")
	verdict := fmt.Sprintf("select %s, %[1]s %s, %[1]s %[3]s from ", calculation, j.config("warn_if", "!= 0"), j.config("error_if", "!= 0"))
	rows, err := j.verdict(verdict, limit)
	if err != nil {
		return err
	}
	if len(rows.Values) != 1 || rows.Values[0][0] == nil {
		return fmt.Errorf("the test's fail_calc, %s, must give one number", calculation)
	}
	row := rows.Values[0]
	failures, _ := strconv.ParseFloat(fmt.Sprint(row[0]), 64) // It only goes into the message.
	switch {
	case row[2] == true && strings.EqualFold(j.config("severity", "error"), "error"):
		j.result.Status = Fail
	case row[1] == true:
		j.result.Status = Warn
	default:
		j.result.Status = Pass
		return nil
	}
	j.result.Failures = int64(failures)
	j.result.Problem = model.Problemf(j.node.At, "the test %s found %v %s", j.node.Name, row[0], map[bool]string{true: "failure", false: "failures"}[failures == 1])
	if StoresFailures(j.node) != "" {
		j.result.Problem.Message += "; they are in " + j.this.String()
	}
	return nil
}

func (j *job) verdict(verdict, limit string) (*dag.Rows, error) {
	kind := StoresFailures(j.node)
	switch {
	case kind == "" && limit == "":
		return j.around(verdict, " dbt_internal_test")
	case kind == "":
		return j.around(verdict+"(from ", limit+") dbt_internal_test")
	}
	if err := j.MakeSchema(j.ctx, j.node); err != nil {
		return nil, err
	}
	err := j.transact(func() error {
		_, err := j.around(fmt.Sprintf("create or replace %s %s as from ", kind, j.this), limit)
		return err
	})
	if err != nil {
		return nil, err
	}
	return j.Conn.Query(j.ctx, verdict+j.this.String()+" dbt_internal_test")
}

// HasFreshness reports whether a source says how old it may be.
func HasFreshness(n *manifest.Node) bool {
	return n.Kind == manifest.Source && (ageLimit(n, "warn_after") > 0 || ageLimit(n, "error_after") > 0)
}

func ageLimit(n *manifest.Node, key string) time.Duration {
	count, _ := strconv.Atoi(textAt(n.Config["freshness"], key, "count")) // With none there is no limit.
	periods := map[string]time.Duration{"minute": time.Minute, "hour": time.Hour, "day": 24 * time.Hour}
	return time.Duration(count) * periods[textAt(n.Config["freshness"], key, "period")]
}

func (j *job) freshness() error {
	query, err := j.x.Render(j.config("loaded_at_query", ""))
	if field := j.config("loaded_at_field", ""); query == "" && field != "" {
		query = fmt.Sprintf("select max(%s) from %s%s", field, j.this, each(manifest.Texts(manifest.Get(j.node.Config["freshness"], "filter")), " where %s", ""))
	}
	if err != nil {
		return err
	} else if query == "" {
		return fmt.Errorf("the freshness of %s needs loaded_at_field or loaded_at_query", j.node.Name)
	}
	rows, err := j.Conn.Fetch(j.ctx, "select epoch(now()) - epoch(("+query+"\n))")
	if err != nil {
		return err
	}
	seconds, hasRows := rows[0][0].(float64)
	j.result.Status = Pass
	for _, status := range []Status{Warn, Error} {
		if limit := ageLimit(j.node, string(status)+"_after"); limit > 0 && (!hasRows || seconds > limit.Seconds()) {
			j.result.Status, j.result.Problem = status, model.Problemf(j.node.At, "%s.%s has no row from the last %s", j.node.SourceName, j.node.Name, limit)
		}
	}
	return nil
}
