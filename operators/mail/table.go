package mail

import (
	"context"
	"errors"
	"fmt"
	"html"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/pintail-data/pintail/internal/connectors/taskenv"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/db/sqltype"
	"github.com/pintail-data/pintail/operator"
)

const mostRows = 100

// A grid is a table as text, with the names of its columns first.
type grid struct {
	rows     [][]string
	isNumber []bool
	note     string
}

func (m *Mail) tableConnID() string {
	if table, isTable := m.Table.Table(); isTable && m.TableConnID == "" {
		return table.ConnID
	}
	return m.TableConnID
}

func (m *Mail) readTable(ctx context.Context, task *operator.Task) (g grid, err error) {
	session, err := taskenv.Of(task).Databases.Open(ctx, db.Request{ConnID: m.tableConnID(), Scratch: task.Scratch, Notify: task.Notify})
	if err != nil {
		return g, err
	}
	defer func() { err = errors.Join(err, session.Close()) }()
	query, err := sqlbuild.AsQuery(*m.Table, session.Syntax())
	if err != nil {
		return g, err
	}
	result, err := session.Query(ctx, sqlbuild.Format("SELECT * FROM ({}\n) AS shown LIMIT {}", query, int64(mostRows+1)))
	if err != nil {
		return g, err
	}
	g.rows = [][]string{nil}
	for _, column := range result.Columns {
		g.rows[0], g.isNumber = append(g.rows[0], column.Name), append(g.isNumber, sqltype.IsNumber(column.Type))
	}
	for _, values := range result.Values[:min(len(result.Values), mostRows)] {
		row := make([]string, len(values))
		for i, value := range values {
			if moment, isTime := value.(time.Time); isTime {
				row[i] = sqlbuild.FormatTime(moment, result.Columns[i].Type)
			} else if value != nil {
				row[i] = sqlbuild.PlainText(value)
			}
		}
		g.rows = append(g.rows, row)
	}
	if len(result.Values) > mostRows {
		g.note = fmt.Sprintf("These are only the first %d rows.", mostRows)
	} else if len(result.Values) == 0 {
		g.note = "There are no rows."
	}
	return g, nil
}

func (g grid) asText(body string) string {
	var text strings.Builder
	aligned := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range g.rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = strings.Join(strings.Fields(cell), " ")
		}
		fmt.Fprintln(aligned, strings.Join(cells, "\t"))
	}
	_ = aligned.Flush() // A builder takes everything.
	return strings.TrimLeft(strings.TrimRight(body, "\n")+"\n\n"+text.String()+"\n"+g.note, "\n")
}

// asHTML puts styles on each element, as many mail programs drop a style sheet.
func (g grid) asHTML(body string) string {
	var page strings.Builder
	fmt.Fprintf(&page, "<p style=\"white-space: pre-wrap\">%s</p>\n<table style=\"border-collapse: collapse\">\n",
		strings.ReplaceAll(html.EscapeString(strings.TrimRight(body, "\n")), "\n", "<br>"))
	tag := "th"
	for _, row := range g.rows {
		page.WriteString("<tr>")
		for i, cell := range row {
			side := "left"
			if g.isNumber[i] {
				side = "right"
			}
			fmt.Fprintf(&page, `<%s style="border: 1px solid #ccc; padding: 4px 8px; text-align: %s">%s</%[1]s>`, tag, side, html.EscapeString(cell))
		}
		page.WriteString("</tr>\n")
		tag = "td"
	}
	return page.String() + "</table>\n<p>" + g.note + "</p>\n"
}
