package render

import (
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/template/jinja"
)

func (v *view) result(taskID string) any {
	return v.once("result", taskID, func(taskID string) any {
		if v.Result == nil {
			jinja.Failf("the results of tasks are not available here")
		}
		return fromDAG(withTask(v.screened(jinja.Must(v.Result(taskID))), taskID))
	})
}

// withTask has the status of a statement say whose it is, for the sake of errors.
func withTask(result any, taskID string) any {
	switch result := result.(type) {
	case *dag.Rows:
		if result.Statement != "" {
			named := *result
			named.Task = taskID
			return &named
		}
	case []any: // Those of a task with expand.
		named := make([]any, len(result))
		for i, item := range result {
			named[i] = withTask(item, taskID)
		}
		return named
	}
	return result
}

func (v *view) lastResult(c *jinja.Call) any {
	value := v.once("last result", c.Text(0), func(taskID string) any {
		if v.LastResult == nil {
			return undefined{}
		}
		value, found, err := v.LastResult(taskID)
		if !jinja.Must(found, err) {
			return undefined{}
		}
		return fromDAG(v.screened(value))
	})
	if value != (undefined{}) {
		return value
	}
	if !c.Has(1) {
		jinja.Failf("task %q has no result from an earlier successful run; give a default, as in last_result('%[1]s', 0)", c.Text(0))
	}
	return c.Arg(1)
}

// xcomPull reads results. A key other than return_value picks from a result
// that is an object, as with Airflow's multiple_outputs.
func (v *view) xcomPull(c *jinja.Call) any {
	if c.TextOr(1, v.DAG.ID) != v.DAG.ID {
		jinja.Failf("xcom_pull reads only the results of this DAG's run")
	}
	pull := func(task any) any {
		value := v.result(c.Str(task))
		if key := c.TextOr(2, "return_value"); key != "return_value" && value != (jinja.Opaque{}) {
			object, ok := value.(*jinja.Dict)
			if ok {
				value, ok = object.Get(key)
			}
			if !ok && !c.Has(3) {
				jinja.Failf("the result of task %q has no key %q", c.Str(task), key)
			} else if !ok {
				value = nil
			}
		}
		if value == nil {
			return c.Arg(3)
		}
		return value
	}
	if jinja.TypeName(c.Arg(0)) == "str" {
		return pull(c.Arg(0))
	}
	results := &jinja.List{}
	for _, task := range c.Items(c.Arg(0)) {
		results.Items = append(results.Items, pull(task))
	}
	return results
}
