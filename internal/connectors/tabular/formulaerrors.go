package tabular

import "fmt"

// spreadsheetErrors are what a spreadsheet program writes to CSV for a cell whose
// formula failed. #N/A is not among them, as it stands for a missing value.
func spreadsheetErrors() []string {
	return []string{"#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#ERROR!", "#FIELD!", "#GETTING_DATA"}
}

// detectFormulaErrors has a CSV column treat those errors as a workbook's would,
// unless the user has asked for its text.
func (c *column) detectFormulaErrors(given options) {
	if c.declared == "VARCHAR" || option(given, "all_varchar", false) {
		return
	}
	c.formulaErrors = spreadsheetErrors()
	if c.ignoresFormulaErrors = option(given, "ignore_errors", false); c.ignoresFormulaErrors {
		c.markers = append(c.markers, c.formulaErrors...)
	}
}

// text returns SQL for the value of a column of text.
func (c *column) text() string {
	text := ident(c.name)
	if c.formulaErrors == nil {
		return text
	}
	instead := fmt.Sprintf("error(%s || %s || %s)", quote(c.formulaErrorPrefix()), text, quote(c.formulaErrorSuffix()))
	if c.ignoresFormulaErrors {
		instead = "NULL"
	}
	// Few values pass the first test, which is the cheap one.
	return fmt.Sprintf("CASE WHEN NOT prefix(%s, '#') THEN %[1]s WHEN list_contains([%s], %[1]s) THEN %[3]s ELSE %[1]s END", text, joinEach(c.formulaErrors, quote), instead)
}

func (c *column) formulaErrorPrefix() string {
	return fmt.Sprintf("column %q has the spreadsheet error ", c.name)
}

func (c *column) formulaErrorSuffix() string {
	return fmt.Sprintf("; mend it, set options: {ignore_errors: true} to load such cells as NULL, or keep it as text with columns: {%q: VARCHAR}", c.name)
}
