// Package web has the http operator.
package web

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/webclient"
	"github.com/pintail-data/pintail/operator"
	"github.com/pintail-data/pintail/operators/tables"
)

// HTTP calls a web API, and returns its response or stores it as a file or a table.
type HTTP struct {
	URL        URL                `key:"http" doc:"A URL, or a path under http_conn_id."`
	HTTPConnID string             `key:"http_conn_id" doc:"The connection that has the base URL and credentials. For a path, http_default."`
	Method     string             `key:"method" doc:"The method. By default GET, or POST if there is a body."`
	Query      map[string][]*Text `key:"query" doc:"Query parameters. A list repeats its name, and null is left out."`
	Headers    map[string]*Text   `key:"headers" doc:"Request headers. Null is left out."`
	JSON       any                `key:"json" doc:"A value to send as a JSON body."`
	Data       any                `key:"data" doc:"Text to send as the body, or a map to send as a form."`
	Idempotent bool               `key:"idempotent" doc:"Says that the request is safe to repeat, so that a POST is retried as a GET is."`
	Timeout    time.Duration      `key:"timeout" doc:"How long the server may stay silent. By default the connection's timeout, or a minute."`
	Format     string             `key:"format" enum:"json,ndjson,csv,tsv,parquet,xlsx,text" doc:"The response's format. By default the response shows it."`
	Records    string             `key:"records" doc:"The dotted path of the list of records in a JSON response."`
	Paginate   any                `key:"paginate" doc:"How to reach the next page: link, next, cursor, page or offset, or a map such as {next: meta.next}."`
	Flatten    any                `key:"flatten" doc:"true gives each field of a nested object a column, such as a_b. Text is another separator than _."`
	Columns    *dag.Object        `key:"columns" doc:"The columns to keep, in order, with their DuckDB types."`
	To         *dag.Path          `key:"to" doc:"The file to write."`
	tables.Output
}

// Validate checks that the keys agree with each other.
func (h *HTTP) Validate() error {
	_, textData := h.Data.(string)
	_, formData := h.Data.(*dag.Object)
	switch {
	case !slices.Contains([]string{"GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE"}, h.method()):
		return fmt.Errorf("method %q is not one of GET, HEAD, OPTIONS, POST, PUT, PATCH and DELETE", h.Method)
	case h.JSON != nil && h.Data != nil:
		return errors.New("a request has one body; give json or data, not both")
	case h.Data != nil && !textData && !formData:
		return errors.New("data takes text, or a map for a form; send other values with json")
	case h.To != nil && h.OutputTable != "":
		return errors.New("give to or output_table, not both; an export task can write the table to a file")
	case h.To != nil && h.Checks != nil:
		return errors.New("checks need a table; give output_table in place of to, and export the table")
	case h.picksRecords() && h.Format != "" && !isJSON(h.Format):
		return fmt.Errorf("records and paginate need a JSON response, but format is %s", h.Format)
	case h.separator() != "" && h.To == nil && !h.makesTable():
		return errors.New("flatten makes columns, so it needs output_table or to")
	case h.To != nil && (h.picksRecords() || h.Columns.Len() > 0 || h.separator() != "") && formatOfFile(*h.To) == "":
		return errors.New("to must end in .parquet, .csv, .tsv, .json, .ndjson or .xlsx, so that it shows how to write the rows")
	}
	if _, isFlag := h.Flatten.(bool); h.Flatten != nil && !isFlag && h.separator() == "" {
		return errors.New("flatten takes true, false or a separator")
	}
	_, err := h.paging()
	return errors.Join(err, webclient.CheckHeader(h.header()), (&tables.Load{Columns: h.Columns, Output: h.Output}).Validate())
}

// Effects gives the file or the table that takes the response, if one does.
func (h *HTTP) Effects(task *operator.Task) (effects operator.Effects) {
	if h.To != nil {
		effects.Result = operator.File(*h.To)
		effects.Writes = []operator.Write{{Resource: effects.Result, Mode: operator.Replace}}
	} else if h.makesTable() {
		effects = h.Output.Effects(task)
	}
	return effects
}

func (h *HTTP) makesTable() bool {
	return h.To == nil && (!reflect.ValueOf(h.Output).IsZero() || h.Columns.Len() > 0)
}

// separator is what flatten puts between names, or "" if it is off.
func (h *HTTP) separator() string {
	if h.Flatten == true {
		return "_"
	}
	text, _ := h.Flatten.(string)
	return text
}

func (h *HTTP) picksRecords() bool { return h.Records != "" || h.Paginate != nil }

// Run returns the response, a path or a table.
func (h *HTTP) Run(ctx context.Context, task *operator.Task) (any, error) {
	client, err := h.connect(ctx, task)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	request, err := h.request(client, task)
	if err != nil {
		return nil, err
	}
	c := &call{HTTP: h, task: task, client: client, first: request}
	defer c.removeSpool()
	if err := c.fetch(ctx); err != nil {
		return nil, err
	}
	return c.deliver(ctx)
}

func (h *HTTP) connect(ctx context.Context, task *operator.Task) (*webclient.Client, error) {
	id := h.HTTPConnID
	if id == "" && webclient.IsAbsolute(string(h.URL)) {
		return webclient.New(connection.Connection{})
	}
	if id == "" {
		id = "http_default"
	}
	conn, err := task.Connections.Get(ctx, id)
	if err != nil && h.HTTPConnID == "" {
		return nil, fmt.Errorf("the URL does not start with http:// or https://, so it needs http_conn_id: %w", err)
	} else if err != nil {
		return nil, err
	}
	return webclient.New(conn)
}

func (h *HTTP) request(client *webclient.Client, task *operator.Task) (webclient.Request, error) {
	target, err := client.Resolve(string(h.URL))
	if err != nil {
		return webclient.Request{}, err
	}
	for _, name := range slices.Sorted(maps.Keys(h.Query)) {
		if values := texts(h.Query[name]...); len(values) > 0 {
			target = webclient.WithQuery(target, name, values...)
		}
	}
	request := webclient.Request{
		Method: h.method(), URL: target, Header: h.header(), Timeout: h.Timeout, Idempotent: h.Idempotent,
		IsSecret: task.Connections.HasSecret, Mask: task.Connections.Masked, Notify: task.Notify,
	}
	// A server may repeat these in an error.
	task.Connections.Mask("", target.String())
	for name := range request.Header {
		task.Connections.Mask(name, request.Header.Get(name))
	}
	var contentType string
	if request.Body, contentType = h.body(); contentType != "" && request.Header.Get("Content-Type") == "" {
		request.Header.Set("Content-Type", contentType)
	}
	return request, nil
}

func (h *HTTP) method() string {
	switch {
	case h.Method != "":
		return strings.ToUpper(h.Method)
	case h.JSON != nil || h.Data != nil:
		return http.MethodPost
	}
	return http.MethodGet
}

func (h *HTTP) header() http.Header {
	header := http.Header{}
	for name, value := range h.Headers {
		if value != nil {
			header.Set(name, string(*value))
		}
	}
	return header
}

func (h *HTTP) body() (content []byte, contentType string) {
	switch data := h.Data.(type) {
	case string:
		return []byte(data), "text/plain; charset=utf-8"
	case *dag.Object:
		return []byte(form(data).Encode()), "application/x-www-form-urlencoded"
	}
	if h.JSON == nil {
		return nil, ""
	}
	return dag.AppendJSON(nil, h.JSON), "application/json"
}

func form(fields *dag.Object) url.Values {
	values := url.Values{}
	for name, value := range fields.All() {
		items, isList := value.([]any)
		if !isList {
			items = []any{value}
		}
		for _, item := range items {
			if item != nil {
				values.Add(name, webclient.Text(item))
			}
		}
	}
	return values
}

// Repeatable is true of a request that only reads, or is idempotent.
func (h *HTTP) Repeatable() bool {
	return h.Idempotent || h.method() == http.MethodGet || h.method() == http.MethodHead
}
