package web

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
)

func discard(json.RawMessage) error { return nil }

func TestPagesThatOnlyLookLikeTheLast(t *testing.T) {
	const full = `{"d":[{"a":1}],"more":true}`
	for _, c := range []struct{ first, second, want string }{
		{full, `{"d":[]}`, "<nil>"},
		{full, `{"d":[],"error":0,"errors":{}}`, "<nil>"},
		{full, `{"d":null,"more":false}`, "<nil>"},
		{`{"d":{"a":1}}`, `{"d":{"a":2}}`, "<nil>"},
		{full, `{"d":null}`, "has null"},
		{full, `{"d":null,"more":true}`, "has null"},
		{full, `{"d":{}}`, "has an object"},
		{full, `{"d":[],"error":"busy"}`, "reports an error"},
		{full, ``, "is empty"},
	} {
		pages := &pager{paging: paging{HasMore: "more"}}
		var err error
		for _, body := range []string{c.first, c.second} {
			s := &scanner{records: "d", wanted: []string{"more"}, emit: discard}
			if err = errors.Join(err, s.scan(strings.NewReader(body))); err != nil {
				t.Fatal(err)
			}
			response := &http.Response{StatusCode: http.StatusOK}
			err = pages.checkAnswer(page{response: response, records: int64(s.taken), holds: s.holds, complains: s.complains, fields: s.fields}, "d")
			pages.pages++
		}
		if !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s after %s gives %v, want %s", c.second, c.first, err, c.want)
		}
	}
}

func TestValuesInsideTheRecords(t *testing.T) {
	const body = `{"d":[{"id":1},{"id":9007199254740993,"tags":["a","b"],"x.y":3}]}`
	for path, want := range map[string]string{
		"d.-1.id": "9007199254740993", "d.0.id": "1", "d.-1.tags.-1": "b", "d.-1.x.y": "3", "d.0.tags": `no value at "d.0.tags"`,
	} {
		s := &scanner{records: "d", wanted: []string{path}, emit: discard}
		err := s.scan(strings.NewReader(body))
		if got := fmt.Sprint(s.fields[path]); got != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s gives %s, %v, want %s", path, got, err, want)
		}
	}
}

func TestAHugeValueIsRefusedBeforeItEnds(t *testing.T) {
	filler := strings.Repeat("x", 2*largestValue)
	for _, start := range []string{`{"d":[{"a":"`, `{"d":{"a":"`, `{"other":"`, `{"`} {
		rest := strings.NewReader(filler)
		s := &scanner{records: "d", emit: discard}
		if err := s.scan(io.MultiReader(strings.NewReader(start), rest)); !errors.Is(err, errValueTooLarge) || rest.Len() < largestValue-1 {
			t.Errorf("%s gives %v, with %d bytes unread", start, err, rest.Len())
		}
	}
}
