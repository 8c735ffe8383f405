package tabular

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A sign is what a spreadsheet puts around a column's numbers: one currency, a
// per cent sign, or only its own ways to write a minus and digits, which the others allow too.
type sign string

const negatives, currencies, percent = "−", "$€£¥₹", "%"

// fullWidth is the sign of values that only use the wide digits and marks of East Asian text.
const fullWidth = "０"

const wideForms, narrowForms = "０１２３４５６７８９．，－＋／：（）％＄￥￡\u3000", "0123456789.,-+/:()%$¥£ "

// narrow writes full-width digits and marks as ASCII does.
func narrow(text string) string { return strings.Map(narrowChar, text) }

func narrowChar(char rune) rune {
	if char < '\u3000' || !strings.ContainsRune(wideForms, char) {
		return char
	}
	return []rune(narrowForms)[slices.Index([]rune(wideForms), char)]
}

// narrowSQL does what narrow does. DuckDB's translate is slow, so text that is all ASCII skips it.
const narrowSQL = "(CASE WHEN strlen(¤) = length(¤) THEN ¤ ELSE translate(¤, '" + wideForms + "', '" + narrowForms + "') END)"

// withFullWidth returns formats of dates and times, and then each of them in full-width digits.
func withFullWidth(plain []valueFormat) []valueFormat {
	all := slices.Clone(plain)
	for _, s := range plain {
		s.sign, s.value, s.quick = fullWidth, fill(s.value, narrowSQL), nil
		all = append(all, s)
	}
	return all
}

// rewrites returns the patterns and replacements that leave the bare number.
func (s sign) rewrites() [][2]string {
	if s == "" || s == fullWidth {
		return nil
	}
	const spaces = "[ \u00a0\u202f]*"
	mark := regexp.QuoteMeta(string(s))
	all := [][2]string{{"^" + spaces + "(.*?)" + spaces + "$", "${1}"}, {"−", "-"}}
	if s == percent {
		all = append(all, [2]string{"^[^%]*$", "%%"}) // A bare number among percentages is no number.
	}
	return append(all,
		[2]string{`^([-(]?)` + mark + spaces + `(.*)$|^(.*?)` + spaces + mark + `([-)]?)$`, "${1}${2}${3}${4}"},
		[2]string{`^\((.+)\)$|^(.+)-$`, "-${1}${2}"})
}

// stripSQL returns SQL for the text without the sign.
func (s sign) stripSQL() string {
	if s == "" {
		return placeholder
	}
	sql, groups := narrowSQL, strings.NewReplacer("${", `\`, "}", "")
	for _, rewrite := range s.rewrites() {
		sql = fmt.Sprintf("regexp_replace(%s, %s, %s, 'g')", sql, quote(rewrite[0]), quote(groups.Replace(rewrite[1])))
	}
	return sql
}

// stripper returns a function that does what stripSQL does.
func (s sign) stripper() func(string) string {
	rewrites := s.rewrites()
	patterns := sync.OnceValue(func() (all []*regexp.Regexp) {
		for _, rewrite := range rewrites {
			all = append(all, regexp.MustCompile(rewrite[0]))
		}
		return all
	})
	return func(text string) string {
		if s == "" {
			return text
		}
		text = narrow(text)
		if !strings.ContainsAny(text, string(s)+"−(\u00a0\u202f") && !strings.HasSuffix(text, "-") && s != percent {
			return text
		}
		for i, pattern := range patterns() {
			text = pattern.ReplaceAllString(text, rewrites[i][1])
		}
		return text
	}
}

func (s sign) meaning() string {
	switch s {
	case negatives:
		return "(1), 1- and −1 are negative, and full-width digits are digits"
	case fullWidth:
		return "full-width digits are digits"
	case percent:
		return "percentages are fractions, so 25% is 0.25"
	}
	return "amounts in " + string(s)
}
