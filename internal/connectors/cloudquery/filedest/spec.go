package filedest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/suggest"
)

// A Spec holds the plugin's own keys.
type Spec struct {
	Path           string     `json:"path"`
	Format         string     `json:"format"`
	FormatSpec     FormatSpec `json:"format_spec"`
	Compression    string     `json:"compression"`
	NoRotate       bool       `json:"no_rotate"`
	BatchSize      *int64     `json:"batch_size"`
	BatchSizeBytes *int64     `json:"batch_size_bytes"`
	BatchTimeout   *string    `json:"batch_timeout"`
}

// A FormatSpec holds the options of CSV, and then those of Parquet.
type FormatSpec struct {
	Delimiter         string `json:"delimiter"`
	SkipHeader        bool   `json:"skip_header"`
	Version           string `json:"version"`
	MaxRowGroupLength int64  `json:"max_row_group_length"`
}

// limits say when a file is full. Zero is no limit.
type limits struct {
	rows, bytes int64
	age         time.Duration
}

func (s Spec) check() error {
	formats, versions := []string{"csv", "json", "parquet"}, []string{"v1.0", "v2.4", "v2.6", "v2Latest"}
	switch options := s.FormatSpec; {
	case s.Path == "":
		return errors.New("path is required, such as out/{{TABLE}}/{{UUID}}.{{FORMAT}}")
	case !slices.Contains(formats, s.Format):
		return fmt.Errorf("format cannot be %q%s", s.Format, suggest.Hint(s.Format, formats))
	case s.Compression != "" && (s.Compression != "gzip" || s.Format == "parquet"):
		return errors.New("compression can only be gzip, for csv and json")
	case utf8.RuneCountInString(options.Delimiter) > 1 || strings.ContainsAny(options.Delimiter, "\"\r\n"):
		return errors.New("delimiter must be one character, and not a quote or a line break")
	case options.Version != "" && !slices.Contains(versions, options.Version):
		return fmt.Errorf("version cannot be %q%s", options.Version, suggest.Hint(options.Version, versions))
	case options.MaxRowGroupLength < 0:
		return errors.New("max_row_group_length cannot be negative")
	}
	return nil
}

func (s Spec) limits() (l limits, err error) {
	if !s.NoRotate {
		l = limits{rows: 10_000, bytes: 50 << 20, age: 30 * time.Second}
	}
	l.rows, l.bytes = *cmp.Or(s.BatchSize, &l.rows), *cmp.Or(s.BatchSizeBytes, &l.bytes)
	if s.BatchTimeout != nil {
		if l.age, err = time.ParseDuration(*s.BatchTimeout); err != nil {
			return l, errors.New("batch_timeout must be a duration, such as 30s")
		}
	}
	switch rotates := l != (limits{}); {
	case l.rows < 0 || l.bytes < 0 || l.age < 0:
		err = errors.New("batch_size, batch_size_bytes and batch_timeout cannot be negative")
	case s.NoRotate && (rotates || s.hasUniqueNames()):
		err = errors.New("no_rotate makes one file for each table; remove {{UUID}} from path, and the batch_ keys")
	case rotates && !s.hasUniqueNames():
		err = errors.New("each batch needs a file of its own; put {{UUID}} in path, or set no_rotate: true")
	}
	return l, err
}

func (s Spec) hasUniqueNames() bool { return strings.Contains(s.Path, "{{UUID}}") }

// pathOf gives the path of a table's next file.
func (s Spec) pathOf(table string, now time.Time) (dag.Path, error) {
	isOdd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.$ ", r)
	}
	if strings.Trim(table, ". ") == "" || strings.ContainsFunc(table, isOdd) {
		return dag.Path{}, errors.New("its name cannot be part of a path; leave it out with skip_tables")
	}
	template, suffix := s.Path, s.Format
	if !strings.Contains(template, "{{TABLE}}") {
		template = strings.TrimSuffix(template, "/") + "/{{TABLE}}." + s.Format
	}
	if s.Compression != "" {
		suffix += ".gz"
	}
	return dag.Path{URL: strings.NewReplacer(
		"{{TABLE}}", table, "{{FORMAT}}", suffix, "{{UUID}}", uuid.NewString(), "{{YEAR}}", now.Format("2006"),
		"{{MONTH}}", now.Format("01"), "{{DAY}}", now.Format("02"), "{{HOUR}}", now.Format("15"), "{{MINUTE}}", now.Format("04"),
	).Replace(template)}, nil
}
