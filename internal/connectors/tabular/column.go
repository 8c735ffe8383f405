package tabular

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/internal/lib/excerpt"
)

// mismatchMarker is in the error that a query raises on a value that its column's
// format does not hold.
const mismatchMarker = "a value does not fit its column"

// A column is one column of the source, with what is known of its type.
type column struct {
	name string
	// native is the type of a column that does not arrive as text.
	native string
	// declared is the type that the user asked for, if any.
	declared string
	// stored is the type that the destination has, if the text must be of its family.
	stored string
	// keptAsText is true if the destination has it as text, whatever its values look like.
	keptAsText bool
	// typeIfEmpty is the type to give it, in place of text, if it has no values.
	typeIfEmpty string

	// candidates are the formats that no value has ruled out, best first.
	// Without any, the column is text.
	candidates []*valueFormat
	// markers are the texts that mean NULL, unless the column is text.
	markers []string
	// formulaErrors are the texts that are an error, or else NULL.
	formulaErrors        []string
	ignoresFormulaErrors bool
	// example is the column's first value, and counterexample the one that made it text.
	example, counterexample string
	// ambiguousSample is the first value with a mark that could be read in two ways.
	ambiguousSample string
	samples         []string
	sawMarker       bool
	// unnormalized is true if the text may still have padding, or come from a footer.
	unnormalized bool
}

func nullMarkers(given options) []string {
	if given.has("nullstr") {
		return []string{""}
	}
	return []string{"", "NA", "N/A", "n/a", "na", "#N/A", "NULL", "null", "Null", "None", `\N`, "-"}
}

// sample records a value from the head of a file.
func (c *column) sample(text string) {
	if len(c.samples) < 2*headRecords {
		c.samples = append(c.samples, text)
		c.observe(text)
	}
}

// observe rules out the formats that text is not in.
func (c *column) observe(text string) {
	if slices.Contains(c.markers, text) {
		c.sawMarker = c.sawMarker || text != ""
		return
	}
	if len(c.candidates) == 0 {
		return
	}
	c.candidates = slices.DeleteFunc(c.candidates, func(s *valueFormat) bool { return !s.matches(text) })
	if c.example == "" {
		c.example = text
	}
	if c.ambiguousSample == "" && strings.ContainsAny(strings.Trim(text, "-"), ".,/-") {
		c.ambiguousSample = text
	}
	c.counterexample = text
}

// ruleOut drops a format that DuckDB found not to hold text.
func (c *column) ruleOut(wrong *valueFormat, text string) {
	tooLong := wrong.matches(text) // Then no sign around the number would help.
	c.candidates = slices.DeleteFunc(c.candidates, func(s *valueFormat) bool {
		return s == wrong || tooLong && s.typ == wrong.typ && s.sign != ""
	})
	c.counterexample = text
	c.observe(text)
}

// likeVersions reports whether the samples are numbers such as 1.9 and 1.10.
// Amounts are written either all with their last zeros, or all without.
func (c *column) likeVersions() bool {
	if best := c.best(); best == nil || best.typ != "DOUBLE" || c.declared != "" || c.stored != "" {
		return false
	}
	var short, round bool
	for _, text := range c.samples {
		major, minor, _ := strings.Cut(text, ".")
		if slices.Contains(c.markers, text) {
			continue
		}
		if len(major) > 2 || minor == "" || len(minor) > 2 || strings.Trim(major+minor, "0123456789") != "" {
			return false
		}
		short, round = short || len(minor) == 1, round || minor == "10" || minor == "20"
	}
	return short && round || strings.HasSuffix(strings.ToLower(c.name), "version")
}

// likeAddresses reports whether the samples, though they could be numbers with
// grouped digits, are all IP addresses or phone numbers such as 555 123 456.
func (c *column) likeAddresses(given options) bool {
	if best := c.best(); best == nil || best.typ != "BIGINT" || best.setting == "" || c.declared != "" || c.stored != "" ||
		given.has("thousands") || given.has("decimal_separator") {
		return false
	}
	return !slices.ContainsFunc(c.samples, func(text string) bool {
		_, notIP := netip.ParseAddr(text)
		isPhone := len(text) == len("555 123 456") && strings.Count(text, " ") == 2 && strings.Trim(text, " 0123456789") == ""
		return notIP != nil && !isPhone && !slices.Contains(c.markers, text)
	})
}

// best returns the format to read the column in, or nil for text.
func (c *column) best() *valueFormat {
	if len(c.candidates) == 0 {
		return nil
	}
	return c.candidates[0]
}

// alternative returns a format that fits as well as the best, but gives other
// values. Plain 1.234 has one only where decimal commas are to be expected.
func (c *column) alternative(commasLikely bool) *valueFormat {
	best := c.best()
	if best == nil || best.order == 0 {
		return nil
	}
	if best.setting == "" && (!commasLikely || !strings.Contains(c.ambiguousSample, ".")) {
		return nil
	}
	for _, s := range c.candidates {
		if s.order == -best.order {
			return s
		}
	}
	return nil
}

func (c *column) ambiguity(alternative *valueFormat) error {
	best := c.best().setting
	if best == "" {
		best = `decimal_separator: "."`
	}
	return fmt.Errorf("column %q is ambiguous: all of its values, such as %q, can be read in two ways; "+
		"set options: {%s} or options: {%s}, or keep it as text with columns: {%s: VARCHAR}",
		c.name, c.ambiguousSample, best, alternative.setting, c.name)
}

// needsNormalizing reports whether a value that does not fit is one that a normalized copy would not have.
func (c *column) needsNormalizing(text string) bool {
	return c.unnormalized && (text != trimPadding(text) || isFooterLabel(text))
}

// isNull returns SQL for whether the column's text stands for NULL.
func (c *column) isNull() string {
	// DuckDB would make a join of IN, and then not keep the rows in order.
	return fmt.Sprintf("(%s IS NULL OR list_contains([%s], %[1]s))", ident(c.name), joinEach(c.markers, quote))
}

// firstMismatch returns SQL for one of the column's values that s does not hold.
func (c *column) firstMismatch(s *valueFormat) string {
	text := ident(c.name)
	return fmt.Sprintf("min(CASE WHEN %s THEN NULL WHEN %s THEN NULL ELSE %s END)", c.isNull(), s.fits(text), c.shortText())
}

// shortText returns SQL for as much of the text as any typed value needs.
func (c *column) shortText() string { return "left(" + ident(c.name) + ", 80)" }

// value returns SQL for the column's value, which raises an error rather than change it.
// If quickOnly, it also raises one on a value that is neither quick nor NULL.
func (c *column) value(quickOnly bool) string {
	text, best := ident(c.name), c.best()
	switch {
	case c.native != "":
		return c.castNative()
	case best == nil:
		return c.text()
	case best.typ == "VARCHAR" && c.typeIfEmpty != "":
		return fmt.Sprintf("CASE WHEN %s THEN NULL::%s ELSE error(%s) END", c.isNull(), c.typeIfEmpty, quote(mismatchMarker))
	case best.typ == "VARCHAR":
		return fmt.Sprintf("CASE WHEN %s THEN %s ELSE error(%s) END", c.isNull(), c.text(), quote(mismatchMarker))
	}
	var quick strings.Builder
	names := strings.NewReplacer(placeholder, text, castPlaceholder, c.castName())
	for _, condition := range best.quick {
		quick.WriteString(names.Replace("WHEN " + condition + " THEN § "))
	}
	if quickOnly && best.quick != nil {
		return fmt.Sprintf("CASE %sWHEN %s THEN NULL ELSE error(%s) END", quick.String(), c.isNull(), quote(mismatchMarker))
	}
	return fmt.Sprintf("CASE %sWHEN %s THEN NULL WHEN %s THEN %s ELSE error(%s) END",
		quick.String(), c.isNull(), best.fits(text), fill(best.value, text), quote(mismatchMarker))
}

// castName names the column that holds the text after a plain cast.
func (c *column) castName() string { return ident(castPlaceholder + c.name) }

// castNative casts to the declared type those values that can be cast back.
func (c *column) castNative() string {
	value := ident(c.name)
	if c.declared == "" || c.declared == c.native {
		return value
	}
	cast := fmt.Sprintf("TRY_CAST(%s AS %s)", value, c.declared)
	exact := fmt.Sprintf("TRY_CAST(%s AS %s) IS NOT DISTINCT FROM %s", cast, c.native, value)
	if c.declared == "VARCHAR" || c.declared == "JSON" {
		return cast
	}
	return fmt.Sprintf("CASE WHEN %s THEN %s ELSE error(%s || %s::VARCHAR) END",
		exact, cast, quote(fmt.Sprintf("column %q is %s in columns, which cannot hold exactly the value ", c.name, c.declared)), value)
}

// decision describes, for the log, any choice of type or format that is not obvious.
func (c *column) decision() string {
	var said []string
	best := c.best()
	someWords := slices.IndexFunc(c.samples[min(len(c.samples), 1):], func(text string) bool { return classify(text) == textCell }) >= 0
	if best == nil && c.counterexample != "" && (c.counterexample != c.example || len(c.samples) > 1 && !someWords) {
		return fmt.Sprintf("text, because of the value %q (the columns key sets a type)", excerpt.Of(c.counterexample, 60))
	}
	if best != nil && best.sign != "" {
		said = append(said, best.sign.meaning())
	}
	if best != nil && best.setting != "" {
		said = append(said, best.typ+" with "+best.setting)
	}
	if best != nil && best.typ != "VARCHAR" && c.sawMarker {
		said = append(said, "markers such as NA are NULL")
	}
	return strings.Join(said, "; ")
}
