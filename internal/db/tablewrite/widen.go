package tablewrite

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/db/sqltype"
)

// commonType returns the narrowest type that holds both the old values and the
// new ones exactly, which is the old type if that will do. It notes any change.
func (j *job) commonType(ctx context.Context, layout *Layout, old, incoming valueSet) (database.StoredColumn, error) {
	if old.Native == incoming.Native {
		return old.StoredColumn, nil
	}
	if sqltype.SameShape(sqltext.ParseType(old.Type), sqltext.ParseType(incoming.Type)) {
		return j.commonMembers(ctx, layout, old, incoming)
	}
	isUntyped, err := layout.isUntyped(ctx, old, incoming.Type)
	if err != nil {
		return database.StoredColumn{}, err
	}
	if isUntyped {
		if found, err := j.hasValues(ctx, incoming); !found {
			return old.StoredColumn, err
		}
		if old.Type != incoming.Type {
			j.changes.retyped = append(j.changes.retyped, typeChange(old.Name, old.Type, incoming.Type))
		}
		return incoming.StoredColumn, nil
	}
	inexact, err := j.inexactValue(ctx, incoming, old.StoredColumn)
	if inexact == "" {
		return old.StoredColumn, err
	}
	for _, kind := range widerTypes(old.StoredColumn, incoming.Type) {
		wider := j.typed(old.Name, kind)
		if holds, err := j.holdsAll(ctx, wider, incoming, old); err != nil || holds {
			j.changes.widened = append(j.changes.widened, typeChange(old.Name, cmp.Or(old.Native, old.Type), wider.Native))
			return wider, err
		}
	}
	return database.StoredColumn{}, errInexact(old, incoming, inexact)
}

func errInexact(old, incoming valueSet, inexact string) error {
	return fmt.Errorf("column %s is %s, which cannot hold a %s value exactly %s; cast the value, or change the column's type",
		sqltext.QuoteName(old.Name), cmp.Or(old.Native, old.Type), incoming.Type, inexact)
}

func (j *job) holdsAll(ctx context.Context, column database.StoredColumn, sets ...valueSet) (bool, error) {
	for _, values := range sets {
		if inexact, err := j.inexactValue(ctx, values, column); err != nil || inexact != "" {
			return false, err
		}
	}
	return true, nil
}

// commonMembers is commonType for two structs, or two lists.
func (j *job) commonMembers(ctx context.Context, layout *Layout, old, incoming valueSet) (database.StoredColumn, error) {
	oldType, newType := sqltext.ParseType(old.Type), sqltext.ParseType(incoming.Type)
	common := sqltext.ParseType(old.Type)
	for i, member := range oldType.Members {
		other, found := sqltype.FindMember(newType, member.Name)
		if !found {
			j.changes.missing = append(j.changes.missing, old.Name+"."+member.Name)
			continue
		}
		wanted, err := j.commonType(ctx, layout, j.memberValues(old, member), j.memberValues(incoming, other))
		if err != nil {
			return database.StoredColumn{}, err
		}
		common.Members[i].Type = sqltext.ParseType(wanted.Type)
	}
	for _, member := range newType.Members {
		if _, found := sqltype.FindMember(oldType, member.Name); !found {
			common.Members, j.changes.added = append(common.Members, member), append(j.changes.added, old.Name+"."+member.Name)
		}
	}
	wanted, converted := old.StoredColumn, []valueSet{incoming}
	if common.String() != oldType.String() {
		wanted, converted = j.typed(old.Name, common.String()), append(converted, old)
	}
	// A database may be able to convert an item alone, but not a list of them.
	for _, values := range converted {
		if inexact, err := j.inexactValue(ctx, values, wanted); err != nil || inexact != "" {
			return database.StoredColumn{}, cmp.Or(err, errInexact(old, incoming, inexact))
		}
	}
	return wanted, nil
}

// widerTypes returns, best first, the types that a column may become for the
// sake of another type's values. Only the values can tell which of them will do.
func widerTypes(stored database.StoredColumn, incoming string) []string {
	moments := []string{"DATE", "TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP", "TIMESTAMP_NS"}
	const zoned = "TIMESTAMP WITH TIME ZONE"
	switch at := slices.Index(moments, stored.Type); {
	case sqltype.IsNumber(stored.Type):
		return widerNumbers(stored.Type, incoming)
	case hasLimit(stored.Native):
		return []string{stored.Type} // PostgreSQL's type, without its limit.
	case stored.Type == "DATE" && incoming == zoned:
		return []string{zoned}
	case at >= 0:
		return moments[max(at+1, slices.Index(moments, "TIMESTAMP")):]
	case stored.Type == "TIME":
		return []string{"TIME_NS"}
	case incoming == "JSON" && len(sqltext.ParseType(stored.Type).Members) > 0,
		strings.HasPrefix(stored.Type, "MAP(") && strings.HasPrefix(incoming, "MAP("):
		return []string{incoming}
	}
	return nil
}

// hasLimit reports whether a PostgreSQL type limits the length of text, or the digits of a second.
func hasLimit(native string) bool {
	name, _, isSized := strings.Cut(native, "(")
	return isSized && slices.Contains([]string{"time", "timestamp", "interval", "character varying"}, name)
}

func widerNumbers(stored, incoming string) (types []string) {
	whole, scale, isExact := sqltype.Digits(stored)
	if sqltype.IsInteger(stored) && (sqltype.IsInteger(incoming) || incoming == "VARCHAR") {
		for _, kind := range []string{incoming, "BIGINT", "HUGEINT"} {
			if sqltype.IsWiderInteger(kind, stored) {
				types = append(types, kind)
			}
		}
	}
	if stored == "FLOAT" || sqltype.IsInteger(stored) && (sqltype.IsFloat(incoming) || incoming == "VARCHAR") {
		types = append(types, "DOUBLE")
	}
	if !sqltype.IsNumber(incoming) {
		return types
	}
	decimal := func(whole, scale int) {
		types = append(types, fmt.Sprintf("DECIMAL(%d,%d)", min(whole+scale, sqlbuild.MaxDecimalDigits), scale))
	}
	if !isExact {
		whole, scale = sqlbuild.MaxDecimalDigits, 9 // What a load gives to numbers that a double cannot hold.
	} else if newWhole, newScale, ok := sqltype.Digits(incoming); ok {
		decimal(max(whole, newWhole), max(scale, newScale))
	}
	for ; scale <= sqlbuild.MaxDecimalDigits; scale++ {
		decimal(whole, scale)
		decimal(sqlbuild.MaxDecimalDigits, scale)
	}
	return slices.Compact(types)
}
