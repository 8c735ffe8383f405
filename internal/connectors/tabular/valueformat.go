package tabular

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A valueFormat is one way to write the values of one type as text. In its SQL,
// the placeholder ¤ stands for the text.
type valueFormat struct {
	typ string
	// pattern is in the RE2 syntax that both Go and DuckDB read.
	pattern string
	matches func(text string) bool
	// value is SQL for the value. It raises an error or is NULL on other text.
	value string
	// exact, if set, is SQL for whether value loses nothing.
	exact string
	// quick are SQL conditions under which §, the text cast to typ, is the exact
	// value. They pick out the commonest texts at far less cost than pattern.
	quick []string
	// setting is the option that selects this format. It is empty for the plain ones.
	setting string
	// sign, if set, is taken from the text before pattern is matched.
	sign sign
	// order is set where the same text can be read in two ways.
	order order
}

// An order is one of two competing readings. The other is its negative.
type order int

const (
	dayFirst, monthFirst     order = 1, -1
	decimalPoint, groupPoint order = 2, -2
	yearLast, yearFirst      order = 3, -3
)

const placeholder, castPlaceholder = "¤", "§"

func fill(sql, text string) string { return strings.ReplaceAll(sql, placeholder, text) }

// fits returns SQL for whether text is in this format. It never raises an error.
func (s *valueFormat) fits(text string) string {
	check := "(" + s.value + ") IS NOT NULL"
	if s.exact != "" {
		check += " AND " + s.exact
	}
	return fill("(regexp_full_match("+s.sign.stripSQL()+", "+quote(s.pattern)+") AND coalesce(try("+check+"), false))", text)
}

// compileFormats prepares formats for matching. Each pattern is compiled on first use.
func compileFormats(valueFormats []valueFormat) []*valueFormat {
	ready := make([]*valueFormat, len(valueFormats))
	patterns := map[string]func(string) bool{}
	strips := map[sign]func(string) string{}
	for i, s := range valueFormats {
		if patterns[s.pattern] == nil {
			pattern := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("^(?:" + s.pattern + ")$") })
			patterns[s.pattern] = memoizeLast(func(text string) bool { return pattern().MatchString(text) })
		}
		if strips[s.sign] == nil {
			strips[s.sign] = memoizeLast(s.sign.stripper())
		}
		matches, strip := patterns[s.pattern], strips[s.sign]
		s.matches = func(text string) bool { return matches(strip(text)) }
		ready[i] = &s
	}
	return ready
}

// memoizeLast saves work where many formats ask the same about one text.
func memoizeLast[T any](work func(string) T) func(string) T {
	var last string
	var result T
	return func(text string) T {
		if text != last || text == "" {
			last, result = text, work(text)
		}
		return result
	}
}

const anything = `(?s:.*)`

func booleans() valueFormat {
	return valueFormat{typ: "BOOLEAN", pattern: `(?i:true|false)`, value: "¤::BOOLEAN", quick: []string{"¤ = 'true' OR ¤ = 'false'"}}
}

// A notation is a set of marks for writing numbers.
type notation struct {
	decimal, thousands string
	order              order
	sign               sign
}

// notations returns the plain notations, and then each of them with each sign.
func notations(given options) []notation {
	plain := separators(given)
	all := slices.Clone(plain)
	for _, char := range negatives + currencies + percent {
		for _, n := range plain {
			n.sign = sign(char)
			all = append(all, n)
		}
	}
	return all
}

func separators(given options) []notation {
	decimal, thousands := option(given, "decimal_separator", ""), option(given, "thousands", "")
	switch {
	case decimal == "" && !given.has("thousands"):
		const spaces = " \u00a0\u202f"
		return []notation{
			{".", "", decimalPoint, ""}, {".", ",", decimalPoint, ""}, {",", ".", groupPoint, ""},
			{".", spaces + "'’", 0, ""}, {",", spaces, 0, ""},
		}
	case decimal == "" && thousands == ".":
		decimal = ","
	case decimal == "":
		decimal = "."
	case !given.has("thousands"):
		thousands = strings.Replace(".,", decimal, "", 1) + " \u00a0\u202f"
	}
	return []notation{{decimal: decimal, thousands: thousands}}
}

// numbers returns the formats of numbers, from the narrowest type. Leading
// zeros, a plus sign and a bare exponent (1e5) mark a code, not a number.
func numbers(given options) []valueFormat {
	var all []valueFormat
	for _, n := range notations(given) {
		whole, point := n.whole(`0|[1-9]\d*`), regexp.QuoteMeta(n.decimal)
		fraction := `-?(?:` + whole + `(?:` + point + `\d+)?|` + point + `\d+)`
		exponent := `-?\d+(?:` + point + `\d+[eE][-+]?|[eE][-+])\d{1,3}`
		signed := `\+` + whole + point + `\d+`
		if n.sign != percent {
			all = append(all, n.valueFormat("BIGINT", `-?`+whole))
		}
		if n.sign != "" {
			all = append(all, n.valueFormat("DOUBLE", fraction+`|`+signed))
			continue
		}
		all = append(all,
			n.valueFormat("HUGEINT", `-?`+whole),
			n.valueFormat("DOUBLE", fraction+`|`+signed+`|`+exponent+`|-?(?:NaN|nan|[iI]nf|Infinity)`),
			n.valueFormat("DECIMAL(38,9)", fraction),
			n.valueFormat("DECIMAL(38,18)", fraction),
			n.valueFormat("DECIMAL(38,28)", fraction))
	}
	return all
}

// declaredNumbers returns the formats of a type that the user asked for.
func declaredNumbers(typ string, given options) []valueFormat {
	var all []valueFormat
	for _, n := range notations(given) {
		s := n.valueFormat(typ, `[-+]?(?:`+n.whole(`\d*`)+`(?:`+regexp.QuoteMeta(n.decimal)+`\d*)?(?:[eE][-+]?\d+)?|(?i:nan|inf|infinity))`)
		if typ == "DOUBLE" || typ == "FLOAT" {
			// Whoever asks for binary fractions accepts them, but not another whole number.
			s.exact = fill("coalesce(regexp_matches(¤, '[.eEnN]') OR ¤::"+typ+"::HUGEINT = ¤::HUGEINT, false)", n.plain())
		}
		all = append(all, s)
	}
	return all
}

func (n notation) whole(ungrouped string) string {
	if n.thousands == "" {
		return `(?:` + ungrouped + `)`
	}
	marks := strings.Split(n.thousands, "")
	for i, mark := range marks {
		marks[i] = regexp.QuoteMeta(mark)
	}
	return `(?:` + ungrouped + `|[1-9]\d{0,2}(?:(?:` + strings.Join(marks, "|") + `)\d{3})+)`
}

// plain returns SQL for the text as DuckDB writes numbers.
func (n notation) plain() string {
	sql := n.sign.stripSQL()
	for _, mark := range n.thousands {
		sql = "replace(" + sql + ", " + quote(string(mark)) + ", '')"
	}
	if n.decimal != "." {
		sql = "replace(" + sql + ", " + quote(n.decimal) + ", '.')"
	}
	if n.sign == percent {
		return "(" + sql + " || 'e-2')"
	}
	return sql
}

func (n notation) valueFormat(typ, pattern string) valueFormat {
	plain := n.plain()
	s := valueFormat{typ: typ, pattern: pattern, value: plain + "::" + typ, order: n.order, sign: n.sign}
	if n.decimal != "." || n.thousands != "" {
		s.setting = fmt.Sprintf("decimal_separator: %q, thousands: %q", n.decimal, string([]rune(n.thousands + " ")[0]))
	}
	// The digits, less the sign, the point and the zeros at either end.
	digits := func(sql string) string { return "trim(replace(split_part(" + sql + ", 'e', 1), '.', ''), '+-0')" }
	s.exact = digits(s.value+"::VARCHAR") + " = " + digits("lower("+plain+")")
	if typ == "DOUBLE" {
		s.exact = "(strlen(¤) <= 15 OR contains(lower(¤), 'e') OR " + s.exact + ") AND (isfinite(" + s.value + ") OR contains(lower(¤), 'n'))"
	}
	switch {
	case plain != placeholder:
	case strings.HasSuffix(typ, "INT") || typ == "INTEGER":
		s.quick = []string{"§::VARCHAR = ¤"}
	case typ == "DOUBLE":
		const short = "§ IS NOT NULL AND strlen(¤) <= 15 AND "
		s.quick = []string{
			short + "contains(¤, '.') AND ¤ >= '1'",
			short + "(prefix(¤, '0.') OR prefix(¤, '-0.') OR contains(¤, '.') AND ¤ >= '-1' AND ¤ < '-:')",
			short + "TRY_CAST(§ AS BIGINT)::VARCHAR = ¤",
			"§::VARCHAR = ¤",
		}
	}
	return s
}

const (
	isoDate = `\d{4}-\d\d-\d\d`
	clock   = `\d\d:\d\d(?::\d\d(?:\.\d{1,6}0*)?)?`
)

// givenTimes returns the formats that the user's options ask for.
func givenTimes(given options) []valueFormat {
	var all []valueFormat
	for _, name := range []string{"dateformat", "timestampformat"} {
		format := option(given, name, "")
		s := valueFormat{typ: "TIMESTAMP", pattern: anything, value: "strptime(¤, " + quote(format) + ")", setting: fmt.Sprintf("%s: %q", name, format)}
		switch {
		case format == "":
		case strings.Contains(strings.ToLower(format), "%z"):
			s.typ = "TIMESTAMPTZ"
			all = append(all, s)
		case strings.ContainsAny(format, "HIMSTXc"):
			all = append(all, s)
		default:
			dated := dates(anything, 0, format)
			dated[1].pattern = anything
			all = append(all, dated...)
		}
	}
	return all
}

// times returns the usual formats of dates and times.
func times(given options) []valueFormat {
	const (
		day, month = `(?:0?[1-9]|[12]\d|3[01])`, `(?:0?[1-9]|1[0-2])`
		monthName  = `(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]*`
	)
	all := slices.Concat([]valueFormat{
		{typ: "DATE", pattern: isoDate, value: "¤::DATE", quick: []string{"§ >= '1000-01-01' AND § <= '9999-12-31' AND strlen(¤) = 10"}},
		{typ: "TIMESTAMP", pattern: isoDate + `(?:[ T]` + clock + `)?`, value: "¤::TIMESTAMP", quick: []string{
			"§ >= '1000-01-01' AND § <= '9999-12-31' AND (strlen(¤) = 19 OR strlen(¤) <= 26 AND contains(¤, '.') AND " +
				"NOT (contains(¤, '+') OR ¤ LIKE '%.%-%' OR ¤ LIKE '%.% %' OR suffix(¤, 'Z')))",
		}},
		{typ: "TIMESTAMP_NS", pattern: isoDate + `[ T]\d\d:\d\d:\d\d(?:\.\d{1,9})?`, value: "¤::TIMESTAMP_NS"},
		{typ: "TIMESTAMPTZ", pattern: isoDate + `[ T]\d\d:\d\d:\d\d(?:\.\d{1,6}0*)?(?:Z| UTC|[-+]\d\d(?::?\d\d)?)`, value: "¤::TIMESTAMPTZ",
			quick: []string{"§ IS NOT NULL AND strlen(¤) <= 27 AND suffix(¤, 'Z')"}},
		{typ: "TIME", pattern: clock + `|\d:\d\d:\d\d`, value: "¤::TIME"},
		{typ: "TIME", pattern: `\d\d?:\d\d(?::\d\d)? ?[AaPp][Mm]`, value: "strptime(replace(¤, ' ', ''), ['%I:%M%p', '%I:%M:%S%p'])::TIME"},
	},
		dates(`\d{4}[-/.]`+month+`[-/.]`+day, 0, "%Y/%m/%d", "%Y-%m-%d", "%Y.%m.%d"),
		dates(day+`[- ]`+monthName+`[- ]\d{4}`, 0, "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%B-%Y"),
		dates(day+`-`+monthName+`-\d\d`, 0, "%d-%b-%y"),
		dates(monthName+` `+day+`,? \d{4}`, 0, "%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y"))
	if given.has("dateformat") {
		return withFullWidth(all)
	}
	return withFullWidth(slices.Concat(all,
		dates(day+`\.`+month+`\.\d{4}`, 0, "%d.%m.%Y"),
		dates(`\d\d\.\d\d\.\d\d`, 0, "%d.%m.%y"),
		dates(day+`-`+month+`-\d\d`, yearLast, "%d-%m-%y"),
		dates(`\d\d-`+month+`-`+day, yearFirst, "%y-%m-%d"),
		dates(month+`-`+day+`-\d\d`, 0, "%m-%d-%y"),
		dates(day+`[-/]`+month+`[-/]\d{4}`, dayFirst, "%d/%m/%Y", "%d-%m-%Y"),
		dates(month+`[-/]`+day+`[-/]\d{4}`, monthFirst, "%m/%d/%Y", "%m-%d-%Y"),
		dates(day+`/`+month+`/\d\d`, dayFirst, "%d/%m/%y"),
		dates(month+`/`+day+`/\d\d`, monthFirst, "%m/%d/%y")))
}

// dates returns the formats of a date alone, and with a time of day.
func dates(pattern string, order order, formats ...string) []valueFormat {
	var timed []string
	for _, format := range formats {
		for _, time := range []string{" %H:%M:%S", " %H:%M", " %I:%M:%S %p", " %I:%M %p", " %H:%M:%S.%f", ""} {
			timed = append(timed, format+time)
		}
	}
	parse := func(formats []string) string { return "strptime(¤, [" + joinEach(formats, quote) + "])" }
	setting := fmt.Sprintf("dateformat: %q", formats[0])
	return []valueFormat{
		{typ: "DATE", pattern: pattern, value: parse(formats) + "::DATE", setting: setting, order: order},
		{
			typ: "TIMESTAMP", pattern: pattern + `(?: \d\d?:\d\d(?::\d\d(?:\.\d{1,6})?)?(?: [AaPp][Mm])?)?`,
			value: parse(timed), setting: setting, order: order,
		},
	}
}

// compactDates are such as 20260115, which is a number unless a date is wanted.
func compactDates() valueFormat {
	return valueFormat{typ: "DATE", pattern: `\d{8}`, value: "strptime(¤, '%Y%m%d')::DATE"}
}

// declared returns the formats of a type that the user asked for.
func declared(typ string, given options) []valueFormat {
	switch {
	case typ == "VARCHAR":
		return nil
	case isNumeric(typ):
		return declaredNumbers(typ, given)
	case typ != "DATE" && !strings.HasPrefix(typ, "TIME") || strings.HasSuffix(typ, "]"):
		return []valueFormat{{typ: typ, pattern: anything, value: "¤::" + typ}}
	}
	all := append(givenTimes(given), times(given)...)
	if strings.HasPrefix(typ, "TIME ") || typ == "TIME_NS" {
		all = []valueFormat{{typ: typ, pattern: anything, value: "¤::" + typ}}
	}
	all = append(all, compactDates())
	for i, s := range all {
		if s.typ != typ {
			all[i].typ, all[i].quick = typ, nil
			all[i].value, all[i].exact = s.value+"::"+typ, s.value+"::"+typ+"::"+s.typ+" = "+s.value
		}
	}
	return all
}

func isNumeric(typ string) bool {
	return !strings.HasSuffix(typ, "]") && (strings.HasPrefix(typ, "DECIMAL") || slices.Contains(
		[]string{"TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT", "FLOAT", "DOUBLE"}, strings.TrimPrefix(typ, "U")))
}
