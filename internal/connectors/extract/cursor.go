package extract

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"

	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/db/sqltype"
	"github.com/pintail-data/pintail/internal/model"
)

// CheckLookback refuses a lookback that is neither a duration nor a number, or is negative.
func CheckLookback(text string) error {
	if _, err := asSpan(text); err == nil {
		return nil
	}
	if _, err := asAmount(text); err != nil {
		return fmt.Errorf("lookback must be a duration such as 15m, or a number, and not below zero; it is %q", text)
	}
	return nil
}

func asSpan(lookback string) (time.Duration, error) {
	span, err := model.ParseDuration(cmp.Or(lookback, "1h"))
	if err != nil || span < 0 {
		return 0, fmt.Errorf("the cursor is a time, so lookback must be a duration such as 15m, and not %q", lookback)
	}
	return span, nil
}

func asAmount(lookback string) (*apd.Decimal, error) {
	amount, _, err := apd.NewFromString(cmp.Or(lookback, "0"))
	if err != nil || amount.Negative || amount.Form != apd.Finite {
		return nil, fmt.Errorf("the cursor is a number, so lookback must be one too, and not %q", lookback)
	}
	return amount, nil
}

// checkCursor finds on the first run what would otherwise fail the second.
func (c *tableCopy) checkCursor(ctx context.Context) error {
	columns, _, err := c.source.describe(ctx, c.original.name, []string{c.Cursor}, c.original.name.String()+" WHERE 1 = 0")
	if err != nil {
		return err
	}
	_, isSQLite := c.source.(sqliteSource)
	switch kind := columns[0].Type; {
	case sqltype.IsNumber(kind):
		_, err = asAmount(c.Lookback)
	case kind == "DATE" || strings.HasPrefix(kind, "TIMESTAMP"):
		c.mayBeTime, c.hasZone = true, kind == zoned
		_, err = asSpan(c.Lookback)
	case isSQLite: // Only the values tell its type.
		c.mayBeTime = true
	case kind != "VARCHAR" && kind != "UUID":
		err = fmt.Errorf("the cursor %s is %s; choose a time, a number or text that grows", c.Cursor, kind)
	case c.Lookback != "" && c.Lookback != "0":
		err = fmt.Errorf("the cursor %s is text, which lookback cannot be taken from; remove lookback, or set it to 0", c.Cursor)
	}
	return err
}

// changedRows returns the condition for the rows that may have changed since the copy was written.
func (c *tableCopy) changedRows() (string, error) {
	column, text := sqltext.QuoteName(c.Cursor), sqlbuild.PlainText(c.highWater)
	var condition string
	if moment, isTime := c.highWaterAsTime(); isTime {
		span, err := asSpan(c.Lookback)
		if err != nil {
			return "", err
		}
		condition, text = c.source.since(column, moment.Add(-span)), sqlbuild.FormatTime(moment.Add(-span), "TIMESTAMP")
	} else if _, isText := c.highWater.(string); isText && text != "infinity" {
		condition = column + " >= " + sqltext.Quote(text)
	} else {
		number, _, _ := apd.NewFromString(text)
		if number == nil || number.Form != apd.Finite {
			return "", nil // Nothing is beyond infinity, so it says nothing of what has been read.
		}
		amount, err := asAmount(c.Lookback)
		if err != nil {
			return "", err
		}
		if _, err := apd.BaseContext.Sub(number, number, amount); err != nil {
			return "", err
		}
		text = number.Text('f')
		condition = column + " >= " + text
	}
	fmt.Fprintf(c.request.Log, "Reading %s where %s is %s or more\n", c.original, c.Cursor, text)
	return fmt.Sprintf("(%s) OR %s IS NULL", condition, column), nil
}

func (c *tableCopy) highWaterAsTime() (time.Time, bool) {
	if moment, isTime := c.highWater.(time.Time); isTime || !c.mayBeTime {
		return moment.UTC(), isTime
	}
	return parseTime(sqlbuild.PlainText(c.highWater))
}

func parseTime(text string) (time.Time, bool) {
	for _, layout := range []string{time.DateTime + "Z07:00", time.DateTime + "Z07", time.DateTime, "2006-01-02 15:04", time.DateOnly} {
		if moment, err := time.Parse(layout, strings.Replace(text, "T", " ", 1)); err == nil {
			return moment.UTC(), true
		}
	}
	return time.Time{}, false
}
