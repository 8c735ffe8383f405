package sqlbuild

import (
	"encoding/hex"
	"slices"
	"strconv"

	"github.com/pintail-data/pintail/dag"
)

// WithArguments writes tables into a script, and numbers the other placeholders anew.
func WithArguments(dialect ValueDialect, text string, args []any) (Script, error) {
	if !slices.ContainsFunc(args, func(arg any) bool { _, isBlob := arg.([]byte); return isBlob || isTables(arg) }) {
		return Script{SQL: Text(text), Parameters: args}, nil
	}
	tokens := dialect.Syntax().Significant(text)
	given := binder{style: styleOf(dialect.Syntax(), tokens), list: args}
	var parts []SQL
	var bound []any
	copied := 0
	for i := 0; i < len(tokens); i++ {
		name, length := given.style(position{tokens, i})
		if length == 0 {
			continue
		}
		if name == "" {
			given.marks++
			name = strconv.Itoa(given.marks)
		}
		part := Text("%")
		if name != percentSign {
			arg, err := given.find(name)
			if err != nil {
				return Script{}, err
			}
			part, bound = placeArgument(dialect, arg, bound)
		}
		parts = append(parts, Text(text[copied:tokens[i].Offset]), part)
		i += length - 1
		copied = tokens[i].Offset + len(tokens[i].Text)
	}
	return Script{SQL: Join(" ", append(parts, Text(text[copied:]))...), Parameters: bound}, given.checkAllUsed()
}

func placeArgument(dialect ValueDialect, arg any, bound []any) (SQL, []any) {
	if isTables(arg) {
		return Value(arg), bound
	}
	mark := "$" + strconv.Itoa(len(bound)+1)
	if blob, isBlob := arg.([]byte); isBlob {
		mark, arg = dialect.Cast(mark, "BLOB"), hex.EncodeToString(blob)
	}
	return Text(mark), append(bound, arg)
}

func isTables(value any) bool {
	list, isList := value.([]any)
	if !isList {
		list = []any{value}
	}
	return all[dag.Table](list)
}
