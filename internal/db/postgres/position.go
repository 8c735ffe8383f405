package postgres

// Offset returns the bytes of the statement that come before the error, or -1.
func (e *serverError) Offset(statement string) int {
	if e.Position == 0 || statement != e.statement {
		return -1
	}
	characters := []rune(statement)
	return len(string(characters[:min(int(e.Position)-1, len(characters))]))
}
