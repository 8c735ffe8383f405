package jinja

import (
	"html"
	"net/url"
	"strings"
	"unicode"
)

func textFilters() map[string]Func {
	fallback := Func{Params: "default_value? boolean?", Run: defaultFilter, loose: true}
	escape := textFunc(html.EscapeString)
	return map[string]Func{
		"default":     fallback,
		"d":           fallback,
		"escape":      escape,
		"e":           escape,
		"forceescape": escape,
		"safe":        {Run: safe},
		"string":      textFunc(func(text string) string { return text }),
		"upper":       textFunc(upper),
		"lower":       textFunc(strings.ToLower),
		"capitalize":  textFunc(capitalize),
		"trim":        strip(true, true),
		"replace":     {Params: "old new count?", Run: replace},
		"indent":      {Params: "width? first? blank?", Run: indent},
		"truncate":    {Params: "length? killwords? end? leeway?", Run: truncate},
		"tojson":      {Params: "indent?", Run: toJSON},
		"format":      {Params: "* **", Run: formatFilter},
		"urlencode":   {Run: urlEncode},
		"center":      {Params: "width?", Run: func(c *Call) any { return c.pad(c.str(c.Self), c.IntOr(0, 80), " ", "center") }},
		"attr":        {Params: "name", Run: func(c *Call) any { return c.member(c.Self, c.Text(0), nil) }},
		"title": textFunc(func(text string) string {
			return title(text, func(r rune) bool { return !unicode.IsSpace(r) && !strings.ContainsRune("-({[<", r) })
		}),
		"wordcount": textFunc(func(text string) (count int64) {
			for range strings.FieldsFuncSeq(text, func(r rune) bool { return !isWordRune(r) }) {
				count++
			}
			return count
		}),
	}
}

func defaultFilter(c *Call) any {
	if is[*undefined](c.Self) || c.Bool(1) && !truth(c.Self) {
		return c.Or(0, "")
	}
	return c.Self
}

func formatFilter(c *Call) any {
	if c.Keywords.Len() == 0 {
		return c.percentFormat(c.str(c.Self), Tuple(c.Rest))
	}
	if len(c.Rest) > 0 {
		Failf("format takes either arguments or keywords, not both")
	}
	return c.percentFormat(c.str(c.Self), &c.Keywords)
}

func truncate(c *Call) any {
	text, length, end := []rune(c.selfText()), c.IntOr(0, 255), c.TextOr(2, "...")
	room, leeway := length-len([]rune(end)), c.IntOr(3, 5)
	if length < len([]rune(end)) || leeway < 0 {
		Failf("truncate needs a length no less than that of its end, and a leeway of 0 or more")
	}
	if len(text)-length <= leeway {
		return c.Self
	}
	kept := string(text[:room])
	if space := strings.LastIndexByte(kept, ' '); space >= 0 && !c.Bool(1) {
		kept = kept[:space]
	}
	return kept + end
}

func urlEncode(c *Call) any {
	pairs := c.Self
	if dict, ok := pairs.(*Dict); ok {
		pairs = c.pairs(dict)
	}
	if _, ok := sequence(pairs); !ok {
		return strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(c.str(c.Self)))
	}
	fields := mapItems(c.items(pairs), func(pair any) any {
		parts := c.unpack(pair, 2)
		return url.QueryEscape(c.str(parts[0])) + "=" + url.QueryEscape(c.str(parts[1]))
	})
	return c.join(fields.Items, part{value: "&"})
}
