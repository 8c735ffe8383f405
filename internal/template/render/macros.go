package render

import (
	"encoding/hex"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/template/jinja"
	"github.com/pintail-data/pintail/internal/template/jinja/datetime"
)

// macros is Airflow's module of that name. Templates cannot change it.
var macros = sync.OnceValue(func() *jinja.Module {
	return &jinja.Module{Name: "macros", Members: map[string]any{
		"datetime":  datetime.Class(),
		"timedelta": datetime.Timedelta(),
		"dateutil":  datetime.Dateutil(),
		"ds_add":    jinja.Func{Params: "ds days", Run: dsAdd},
		"ds_format": jinja.Func{Params: "ds input_format output_format", Run: func(c *jinja.Call) any {
			return datetime.Strptime(c.Str(c.Arg(0)), datetime.FormatArg(c, 1)).Strftime(datetime.FormatArg(c, 2))
		}},
		"random": jinja.Func{Run: func(*jinja.Call) any { return rand.Float64() }},
		"uuid":   uuidModule(),
		"json": &jinja.Module{Name: "json", Members: map[string]any{
			"dumps": jinja.JSONDumps(),
			"loads": jinja.Func{Params: "s", Run: jsonLoads},
		}},
		"time": &jinja.Module{Name: "time", Members: map[string]any{
			"time":    jinja.Func{Run: func(*jinja.Call) any { return float64(time.Now().UnixMicro()) / 1e6 }},
			"time_ns": jinja.Func{Run: func(*jinja.Call) any { return time.Now().UnixNano() }},
			"strftime": jinja.Func{Params: "format", Run: func(c *jinja.Call) any {
				return datetime.Standard(time.Now().UTC()).Strftime(datetime.FormatArg(c, 0))
			}},
		}},
	}}
})

func dsAdd(c *jinja.Call) any {
	const pastAnyDate = 4_000_000
	days := max(min(c.Int(1), pastAnyDate), -pastAnyDate)
	day := datetime.Strptime(c.Str(c.Arg(0)), "%Y-%m-%d").Time().AddDate(0, 0, days)
	return stamps()["ds"](datetime.Standard(day))
}

func jsonLoads(c *jinja.Call) any {
	text := c.Text(0)
	c.Spend(len(text) / 4)
	value, err := dag.ParseJSON([]byte(text))
	if err != nil {
		jinja.Failf("json.loads: the text is not JSON: %v", err)
	}
	return fromDAG(value)
}

func uuidModule() *jinja.Module {
	named := func(hash func(uuid.UUID, []byte) uuid.UUID) jinja.Func {
		return jinja.Func{Params: "namespace name", Run: func(c *jinja.Call) any {
			return uuidValue(hash(jinja.Must(uuid.Parse(c.Str(c.Arg(0)))), []byte(c.Text(1))))
		}}
	}
	return &jinja.Module{Name: "uuid", Members: map[string]any{
		"uuid1":         jinja.Func{Run: func(*jinja.Call) any { return uuidValue(jinja.Must(uuid.NewUUID())) }},
		"uuid3":         named(uuid.NewMD5),
		"uuid4":         jinja.Func{Run: func(*jinja.Call) any { return uuidValue(uuid.New()) }},
		"uuid5":         named(uuid.NewSHA1),
		"UUID":          jinja.Func{Params: "hex", Run: func(c *jinja.Call) any { return uuidValue(jinja.Must(uuid.Parse(c.Text(0)))) }},
		"NAMESPACE_DNS": uuidValue(uuid.NameSpaceDNS),
		"NAMESPACE_URL": uuidValue(uuid.NameSpaceURL),
	}}
}

type uuidValue uuid.UUID

func (uuidValue) TypeName() string               { return "UUID" }
func (u uuidValue) String() string               { return uuid.UUID(u).String() }
func (u uuidValue) Attr(name string) (any, bool) { return hex.EncodeToString(u[:]), name == "hex" }
