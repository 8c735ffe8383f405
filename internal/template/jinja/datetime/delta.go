package datetime

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"time"

	"github.com/pintail-data/pintail/internal/template/jinja"
)

// A Delta is a timedelta, in microseconds.
type Delta int64

const (
	millisecond Delta = 1000
	second            = 1000 * millisecond
	minute            = 60 * second
	hour              = 60 * minute
	day               = 24 * hour
	week              = 7 * day
	maxDelta          = 10_000 * 366 * day
)

// DeltaOf returns d as a timedelta.
func DeltaOf(d time.Duration) Delta { return Delta(d.Microseconds()) }

// Duration returns d as a time.Duration, if that can hold it.
func (d Delta) Duration() (time.Duration, bool) {
	return time.Duration(d) * time.Microsecond, max(d, -d) <= math.MaxInt64/1000
}

func (d Delta) exact() *big.Rat { return big.NewRat(int64(d), 1) }

func (d Delta) times(factor any) *big.Rat { return new(big.Rat).Mul(d.exact(), jinja.Rational(factor)) }

// nearest rounds microseconds, halves to even.
func nearest(micros *big.Rat) Delta {
	whole := new(big.Int).Quo(micros.Num(), micros.Denom())
	if whole.CmpAbs(big.NewInt(int64(maxDelta))) > 0 {
		jinja.Failf("a timedelta may be at most 10,000 years")
	}
	even := whole.Int64() &^ 1
	rest, _ := new(big.Rat).Sub(micros, big.NewRat(even, 1)).Float64()
	return Delta(even + int64(math.RoundToEven(rest)))
}

// sumUnits adds up the call's arguments from first on, each counting one of units.
func sumUnits(c *jinja.Call, first int, units ...Delta) Delta {
	total := new(big.Rat)
	for i, unit := range units {
		if c.Has(first + i) {
			total.Add(total, unit.times(c.Arg(first+i)))
		}
	}
	return nearest(total)
}

func (d Delta) mod(unit Delta) Delta { return (d%unit + unit) % unit }
func (d Delta) days() int64          { return int64((d - d.mod(day)) / day) }

// TypeName returns Python's name for the type.
func (Delta) TypeName() string { return "timedelta" }

// Truth reports whether the delta is not zero.
func (d Delta) Truth() bool { return d != 0 }

// Repr returns how the delta prints in a list.
func (d Delta) Repr() string { return "timedelta(" + d.String() + ")" }

func (d Delta) String() string {
	rest := d.mod(day)
	text := fmt.Sprintf("%d:%02d:%02d", rest/hour, rest%hour/minute, rest%minute/second)
	if micros := rest % second; micros != 0 {
		text += fmt.Sprintf(".%06d", micros)
	}
	switch days := d.days(); days {
	case 0:
		return text
	case 1, -1:
		return fmt.Sprintf("%d day, %s", days, text)
	default:
		return fmt.Sprintf("%d days, %s", days, text)
	}
}

// Attr gives the delta's fields and methods.
func (d Delta) Attr(name string) (any, bool) {
	switch name {
	case "days":
		return d.days(), true
	case "seconds":
		return int64(d.mod(day) / second), true
	case "microseconds":
		return int64(d.mod(second)), true
	case "total_seconds":
		return constant(float64(d) / float64(second)), true
	}
	unit, found := map[string]Delta{"in_weeks": week, "in_days": day, "in_hours": hour, "in_minutes": minute, "in_seconds": second}[name]
	return constant(int64(d / max(unit, 1))), found
}

// Compare orders deltas.
func (d Delta) Compare(other any) (int, bool) {
	o, ok := other.(Delta)
	return cmp.Compare(d, o), ok
}

// Binary computes with another delta or a number.
func (d Delta) Binary(op string, other any, reversed bool) (any, bool) {
	if o, ok := other.(Delta); ok {
		return d.withDelta(op, o)
	}
	if _, isObject := other.(jinja.Object); isObject {
		return nil, false
	}
	if op == "*" {
		return nearest(d.times(other)), true
	}
	if reversed || op != "/" && op != "//" {
		return nil, false
	}
	divisor := jinja.Rational(other)
	if divisor.Sign() == 0 {
		jinja.Failf("division by zero")
	}
	quotient := new(big.Rat).Quo(d.exact(), divisor)
	if op == "//" {
		quotient.SetInt(new(big.Int).Div(quotient.Num(), quotient.Denom()))
	}
	return nearest(quotient), true
}

func (d Delta) withDelta(op string, o Delta) (any, bool) {
	switch {
	case op == "+":
		return nearest((d + o).exact()), true
	case op == "-":
		return nearest((d - o).exact()), true
	case op == "*" || op == "**":
		return nil, false
	case o == 0:
		jinja.Failf("division by zero")
	case op == "/":
		return float64(d) / float64(o), true
	case op == "//":
		return int64((d - d.mod(o)) / o), true
	}
	return d.mod(o), true
}
