package parampolicy

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// printedIn gives the offsets of the script's text that is only printed: to the
// task's log, or to a file that no later command could use.
func (s *script) printedIn(file *syntax.File) map[int]bool {
	lastOther, movesOutput := -1, false
	syntax.Walk(file, func(node syntax.Node) bool {
		if statement, ok := node.(*syntax.Stmt); ok {
			switch name, _ := commandOf(statement); {
			case slices.Contains([]string{"exec", "trap", "alias"}, name):
				movesOutput = true
			case name != "" && wordsPrintedBy(statement) == nil:
				lastOther = int(statement.Pos().Offset())
			}
		}
		return true
	})
	printed := map[int]bool{}
	// loopStart is where the outermost loop around a statement begins, or -1.
	var visit func(statements []*syntax.Stmt, loopStart int)
	visit = func(statements []*syntax.Stmt, loopStart int) {
		for _, statement := range statements {
			start := int(statement.Pos().Offset())
			if loopStart >= 0 {
				start = loopStart
			}
			if movesOutput || !keepsOutput(statement, lastOther < start) {
				continue
			}
			for _, word := range wordsPrintedBy(statement) {
				s.markPrinted(word, int(statement.Pos().Offset()), printed)
			}
			// Pipes, functions and substitutions hand their output on, and so are not entered.
			switch command := statement.Cmd.(type) {
			case *syntax.Block:
				visit(command.Stmts, loopStart)
			case *syntax.Subshell:
				visit(command.Stmts, loopStart)
			case *syntax.ForClause:
				visit(command.Do, start)
			case *syntax.WhileClause:
				visit(command.Do, start)
			case *syntax.IfClause:
				for ; command != nil; command = command.Else {
					visit(command.Then, loopStart)
				}
			case *syntax.CaseClause:
				for _, item := range command.Items {
					visit(item.Stmts, loopStart)
				}
			case *syntax.BinaryCmd:
				if command.Op == syntax.AndStmt || command.Op == syntax.OrStmt {
					visit([]*syntax.Stmt{command.X, command.Y}, loopStart)
				}
			}
		}
	}
	visit(file.Stmts, -1)
	return printed
}

// commandOf gives a simple command's name, or ? if that is computed, and its arguments.
func commandOf(statement *syntax.Stmt) (name string, args []*syntax.Word) {
	call, _ := statement.Cmd.(*syntax.CallExpr)
	switch {
	case call == nil || len(call.Args) == 0:
		return "", nil
	case call.Args[0].Lit() == "":
		return "?", call.Args[1:]
	}
	return call.Args[0].Lit(), call.Args[1:]
}

// wordsPrintedBy gives the words of a command that only prints, or nil for any other.
func wordsPrintedBy(statement *syntax.Stmt) []*syntax.Word {
	switch name, args := commandOf(statement); {
	case name == "echo":
		return append([]*syntax.Word{}, args...)
	case name == "printf" && len(args) > 0 && isFormat(args[0]):
		return args[1:]
	case name == "cat" && len(args) == 0:
		words := []*syntax.Word{}
		for _, redirect := range statement.Redirs {
			if redirect.Hdoc != nil {
				words = append(words, redirect.Hdoc)
			} else if redirect.Op == syntax.WordHdoc {
				words = append(words, redirect.Word)
			}
		}
		return words
	}
	return nil
}

// isFormat reports whether the first argument of printf is the author's, and
// sets no variable, as -v and %n do.
func isFormat(word *syntax.Word) bool {
	text, isPlain := "", true
	syntax.Walk(word, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Lit:
			text += node.Value
		case *syntax.SglQuoted:
			text += node.Value
		case *syntax.ParamExp, *syntax.CmdSubst:
			isPlain = false
		}
		return true
	})
	return isPlain && !matches(`^-|%[^a-zA-Z]*n|\$\{`, text)
}

// keepsOutput reports whether a statement's redirections leave its output in
// the log, or if mayWriteFile, in a file.
func keepsOutput(statement *syntax.Stmt, mayWriteFile bool) bool {
	return !slices.ContainsFunc(statement.Redirs, func(redirect *syntax.Redirect) bool {
		_, isProcess := redirect.Word.Parts[0].(*syntax.ProcSubst)
		isLog := redirect.Op == syntax.DplOut && matches(`^[12]$`, redirect.Word.Lit()) || matches(`^/dev/(null|stderr|stdout)$`, redirect.Word.Lit())
		isInput := redirect.Hdoc != nil || redirect.Op == syntax.WordHdoc || redirect.Op == syntax.RdrIn
		return !isLog && !isInput && (isProcess || !mayWriteFile)
	})
}

// markPrinted marks the plain text and variables of a word that is printed by
// the command at start, unless the template could leave that command out and
// keep the word.
func (s *script) markPrinted(word *syntax.Word, start int, printed map[int]bool) {
	syntax.Walk(word, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Word, *syntax.DblQuoted:
			return true
		case *syntax.ParamExp:
			if from, to := s.span(node); !matches(`^\$\{?\w+\}?$`, s.text[from:to]) {
				return false
			}
		case *syntax.Lit, *syntax.SglQuoted:
		default:
			return false
		}
		from, to := s.span(node)
		for offset := from; offset < to; offset++ {
			printed[offset] = true
		}
		for end, depth := range s.branchEnds {
			for offset := max(from, end); end > start && depth <= s.depths[start] && offset < to; offset++ {
				delete(printed, offset)
			}
		}
		return false
	})
}
