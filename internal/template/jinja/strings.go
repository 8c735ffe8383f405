package jinja

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// textFunc makes a function of text into a method or filter with no arguments.
func textFunc[T any](change func(string) T) Func {
	return Func{Run: func(c *Call) any { return change(c.str(c.Self)) }}
}

func stringMethods() map[string]Func {
	every := func(match func(rune) bool) Func {
		return textFunc(func(text string) bool { return text != "" && strings.TrimLeftFunc(text, match) == "" })
	}
	return map[string]Func{
		"upper":      textFunc(upper),
		"lower":      textFunc(strings.ToLower),
		"capitalize": textFunc(capitalize),
		"title":      textFunc(func(text string) string { return title(text, isCased) }),
		"swapcase":   textFunc(func(text string) string { return strings.Map(swapCase, text) }),
		"isdigit":    every(unicode.IsDigit),
		"isdecimal":  every(unicode.IsDigit),
		"isnumeric":  every(unicode.IsNumber),
		"isalpha":    every(unicode.IsLetter),
		"isspace":    every(unicode.IsSpace),
		"isalnum":    every(func(r rune) bool { return r != '_' && isWordRune(r) }),
		"islower":    textFunc(isLower),
		"isupper":    textFunc(isUpper),
		"strip":      strip(true, true),
		"lstrip":     strip(true, false),
		"rstrip":     strip(false, true),
		"ljust":      justify("<"),
		"rjust":      justify(">"),
		"center":     justify("center"),
		"startswith": affixTest(strings.HasPrefix),
		"endswith":   affixTest(strings.HasSuffix),
		"find":       finder(strings.Index, false),
		"rfind":      finder(strings.LastIndex, false),
		"index":      finder(strings.Index, true),
		"rindex":     finder(strings.LastIndex, true),
		"partition":  partition(false),
		"rpartition": partition(true),
		"replace":    {Params: "old new count?", Run: replace},
		"format":     {Params: "* **", Run: braceFormat},
		"splitlines": {Params: "keepends?", Run: splitLines},
		"split": {Params: "sep? maxsplit?", Run: func(c *Call) any {
			return &List{Items: c.split(c.selfText(), c.TextOr(0, ""))}
		}},
		"rsplit": {Params: "sep? maxsplit?", Run: func(c *Call) any {
			parts := c.split(reverseText(c.selfText()), reverseText(c.TextOr(0, "")))
			slices.Reverse(parts)
			return mapItems(parts, func(part any) any { return reverseText(c.str(part)) })
		}},
		"join": {Params: "iterable", Run: func(c *Call) any {
			return c.join(c.items(c.Arg(0)), part{c.Self, c.given.selfAuthored})
		}},
		"zfill":        {Params: "width", Run: func(c *Call) any { return zeroFill(c.selfText(), c.Int(0)) }},
		"count":        {Params: "sub", Run: func(c *Call) any { return int64(strings.Count(c.selfText(), c.Text(0))) }},
		"removeprefix": {Params: "prefix", Run: func(c *Call) any { return strings.TrimPrefix(c.selfText(), c.Text(0)) }},
		"removesuffix": {Params: "suffix", Run: func(c *Call) any { return strings.TrimSuffix(c.selfText(), c.Text(0)) }},
	}
}

func upper(text string) string { return strings.ToUpper(strings.ReplaceAll(text, "ß", "SS")) }
func isCased(r rune) bool      { return unicode.IsUpper(r) || unicode.IsLower(r) }
func isLower(text string) bool { return text == strings.ToLower(text) && text != upper(text) }
func isUpper(text string) bool { return text == upper(text) && text != strings.ToLower(text) }

func capitalize(text string) string { return title(text, func(rune) bool { return true }) }

func swapCase(r rune) rune {
	if unicode.IsUpper(r) {
		return unicode.ToLower(r)
	}
	return unicode.ToUpper(r)
}

// title gives a capital to each letter that does not follow part of a word.
func title(text string, inWord func(rune) bool) string {
	started := false
	return strings.Map(func(r rune) rune {
		change := unicode.ToTitle
		if started {
			change = unicode.ToLower
		}
		started = inWord(r)
		return change(r)
	}, text)
}

func reverseText(text string) string {
	runes := []rune(text)
	slices.Reverse(runes)
	return string(runes)
}

func justify(align string) Func {
	return Func{Params: "width fillchar?", Run: func(c *Call) any {
		fill := c.TextOr(1, " ")
		if utf8.RuneCountInString(fill) != 1 {
			Failf("%s must be one character", c.describe(1))
		}
		return c.pad(c.selfText(), c.Int(0), fill, align)
	}}
}

func affixTest(has func(text, affix string) bool) Func {
	return Func{Params: "affix", Run: func(c *Call) any {
		if affixes, ok := c.Arg(0).(Tuple); ok {
			return slices.ContainsFunc(c.items(affixes), func(affix any) bool { return has(c.selfText(), c.str(affix)) })
		}
		return has(c.selfText(), c.Text(0))
	}}
}

func finder(index func(text, sub string) int, required bool) Func {
	return Func{Params: "sub start? end?", Run: func(c *Call) any {
		text := []rune(c.selfText())
		window := string(sliceOf(text, c.Arg(1), c.Arg(2), nil))
		if at := index(window, c.Text(0)); at >= 0 {
			skipped := sliceOf(text, nil, int64(c.IntOr(1, 0)), nil)
			return int64(len(skipped) + utf8.RuneCountInString(window[:at]))
		}
		if required {
			Failf("%s: the substring was not found", c.name)
		}
		return int64(-1)
	}}
}

func partition(fromRight bool) Func {
	return Func{Params: "sep", Run: func(c *Call) any {
		text, separator := c.selfText(), c.Text(0)
		at, notFound := strings.Index(text, separator), Tuple{text, "", ""}
		if fromRight {
			at, notFound = strings.LastIndex(text, separator), Tuple{"", "", text}
		}
		if at < 0 {
			return notFound
		}
		return Tuple{text[:at], separator, text[at+len(separator):]}
	}}
}

func replace(c *Call) any {
	text, old, replacement := c.str(c.Self), c.str(c.Arg(0)), c.str(c.Arg(1))
	count := strings.Count(text, old)
	if limit := c.IntOr(2, -1); limit >= 0 {
		count = min(count, limit)
	}
	c.spend(count / itemsPerStep)
	c.reserveText(len(text) + product(count, len(replacement)-len(old)))
	return strings.Replace(text, old, replacement, count)
}

// split cuts text at the separator, or at runs of white space if there is none.
func (c *Call) split(text, separator string) (parts []any) {
	atSpace := c.Arg(0) == nil
	if separator == "" && !atSpace {
		Failf("%s cannot be empty", c.describe(0))
	}
	for limit := c.IntOr(1, -1); ; limit-- {
		var at int
		if !atSpace {
			at = strings.Index(text, separator)
		} else if text = strings.TrimLeftFunc(text, unicode.IsSpace); text == "" {
			return parts
		} else {
			at = strings.IndexFunc(text, unicode.IsSpace)
		}
		if at < 0 || limit == 0 {
			return c.push(parts, text)
		}
		parts, text = c.push(parts, text[:at]), text[at+len(separator):]
	}
}

func splitLines(c *Call) any {
	lines := &List{}
	for text := c.selfText(); text != ""; {
		end, next := len(text), len(text)
		if at := strings.IndexAny(text, "\n\r\v\f\x1c\x1d\x1e\u0085\u2028\u2029"); at >= 0 {
			_, size := utf8.DecodeRuneInString(text[at:])
			if end, next = at, at+size; strings.HasPrefix(text[at:], "\r\n") {
				next++
			}
		}
		if c.Bool(0) {
			end = next
		}
		lines.Items, text = c.push(lines.Items, text[:end]), text[next:]
	}
	return lines
}
