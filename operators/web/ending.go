package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/pintail-data/pintail/internal/connectors/webclient"
)

// checkAnswer refuses a success that is a failure in disguise, which would pass for the last page.
func (p *pager) checkAnswer(last page, records string) error {
	flag, hasFlag := last.fields[p.HasMore]
	name := "its list of records"
	if records != "" {
		name = fmt.Sprintf("%q", records)
	}
	switch {
	case last.complains && last.records == 0:
		return errors.New("reports an error in place of records")
	case p.pages == 0, last.holds == aList, last.response.StatusCode == http.StatusNoContent:
	case last.holds == anObject && p.sawList:
		return fmt.Errorf("has an object as %s, where earlier pages had a list", name)
	case last.holds == aNull && (!hasFlag || !isBlank(flag)):
		return fmt.Errorf("has null as %s; if that is how this API ends, set has_more in paginate", name)
	case last.holds == nothing && !p.sawLines:
		return errors.New("is empty")
	}
	p.sawList, p.sawLines = p.sawList || last.holds == aList, p.sawLines || last.holds == anObject
	return nil
}

// endAt returns a page's failure, unless that is a 404 for the page after the last numbered one.
func (c *call) endAt(ctx context.Context, pages *pager, failure error) error {
	if !isNotFound(failure) || !pages.counts() || pages.pages == 0 || pages.HasMore != "" {
		return failure
	}
	fmt.Fprintf(c.task.Log, "%s: 404 Not Found\n", pages.request)
	if pages.latest < pages.largest {
		return nil
	}
	// The page before was full, so this may be a hole among the pages.
	beyond := *pages
	if beyond.Page != "" {
		beyond.ask(pages.position + 1)
	} else {
		beyond.ask(pages.position + pages.latest)
	}
	next, err := c.fetchPage(ctx, &beyond)
	if isNotFound(err) || err == nil && next.records == 0 {
		return nil
	}
	return cmp.Or(err, fmt.Errorf("%w; the page after it has records, so it is not the end", failure))
}

func isNotFound(err error) bool {
	refused, ok := errors.AsType[*webclient.StatusError](err)
	return ok && refused.Code == http.StatusNotFound
}
