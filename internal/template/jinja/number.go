package jinja

import (
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"
)

// quotientDigits is Python's precision for a division of decimals that does not end.
const quotientDigits = 28

// numeric turns a bool into the integer that Python takes it for.
func numeric(value any) any {
	switch value {
	case true:
		return int64(1)
	case false:
		return int64(0)
	}
	return value
}

func isInteger(value any) bool { return is[int64](value) || is[*big.Int](value) || is[bool](value) }
func isNumber(value any) bool {
	return isInteger(value) || is[float64](value) || is[*apd.Decimal](value)
}

func toInt(value any, what string) int {
	whole, ok := numeric(value).(int64)
	if is[*big.Int](value) {
		Failf("%s is too large", what)
	} else if !ok {
		Failf("%s must be an integer, not %s", what, TypeName(value))
	}
	return int(whole)
}

// integer returns whole in its smallest form.
func integer(whole *big.Int) any {
	checkBits(whole.BitLen())
	if whole.IsInt64() {
		return whole.Int64()
	}
	return whole
}

func checkBits(bits int) {
	if bits > maxIntBits {
		Failf("a number in a template may have at most %d digits", maxDigits)
	}
}

// toBig gives a number without its fraction.
func toBig(number any) *big.Int {
	switch number := numeric(number).(type) {
	case int64:
		return big.NewInt(number)
	case *big.Int:
		return number
	}
	exact := Rational(number)
	return new(big.Int).Quo(exact.Num(), exact.Denom())
}

// Rational returns the exact value of a number, and fails for anything else.
func Rational(number any) *big.Rat {
	if isInteger(number) {
		return new(big.Rat).SetInt(toBig(number))
	}
	exact, ok := new(big.Rat).SetString(exactDecimal(number).Text('f'))
	if !ok {
		Failf("expected a finite number")
	}
	return exact
}

func toFloat(number any) float64 {
	switch number := numeric(number).(type) {
	case float64:
		return number
	case int64:
		return float64(number)
	}
	return ratToFloat(Rational(number))
}

func ratToFloat(exact *big.Rat) float64 {
	nearest, _ := exact.Float64()
	if math.IsInf(nearest, 0) {
		Failf("the number is too large for a float")
	}
	return nearest
}

// exactDecimal gives a float's exact binary value, where toDecimal gives the
// digits that it prints as.
func exactDecimal(number any) *apd.Decimal {
	if float, ok := number.(float64); ok && !math.IsNaN(float) && !math.IsInf(float, 0) {
		exact := new(big.Rat).SetFloat64(float)
		decimal, _, _ := apd.NewFromString(exact.FloatString(exact.Denom().BitLen() - 1)) // Plain digits always parse.
		return decimal
	}
	return toDecimal(number)
}

func toDecimal(number any) *apd.Decimal {
	switch typed := number.(type) {
	case *apd.Decimal:
		return typed
	case float64:
		return Must(new(apd.Decimal).SetFloat64(typed))
	}
	if !isInteger(number) {
		Failf("expected a number, not %s", TypeName(number))
	}
	return apd.NewWithBigInt(new(apd.BigInt).SetMathBigInt(toBig(number)), 0)
}

func parseNumberLiteral(text string) any {
	checkBits(len(text) * 3)
	if text[0] != '0' || len(text) == 1 || !isDigit(rune(text[1])) {
		if whole, ok := new(big.Int).SetString(text, 0); ok {
			return integer(whole)
		}
	}
	number, ok := parseFloat(text)
	if !ok || number != 0 && !strings.ContainsAny(text, ".eE") {
		Failf("%s is not a number; an integer cannot start with 0", text)
	}
	if strings.Trim(text, "0") == "" {
		return int64(0)
	}
	return number
}

func parseFloat(text string) (float64, bool) {
	number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	return number, (err == nil || math.IsInf(number, 0)) && !strings.ContainsAny(text, "xX")
}

func (s *state) arithmetic(op string, a, b any) any {
	if (op == "/" || op == "//" || op == "%") && !truth(b) {
		Failf("division by zero")
	}
	x, xSmall := a.(int64)
	y, ySmall := b.(int64)
	if xSmall && ySmall && x == int64(int32(x)) && y == int64(int32(y)) && op != "/" && op != "**" {
		return smallArithmetic(op, x, y)
	}
	var result any
	switch {
	case is[*apd.Decimal](a) || is[*apd.Decimal](b):
		decimal := decimalArithmetic(op, toDecimal(a), toDecimal(b))
		s.spend(int(decimal.NumDigits() / 4))
		result = decimal
	case is[float64](a) || is[float64](b) || op == "**" && toBig(b).Sign() < 0:
		result = floatArithmetic(op, toFloat(a), toFloat(b))
	case op == "/":
		s.spend(toBig(a).BitLen()/8 + toBig(b).BitLen()/8)
		result = ratToFloat(new(big.Rat).SetFrac(toBig(a), toBig(b)))
	default:
		whole := bigArithmetic(op, toBig(a), toBig(b))
		s.spend((whole.BitLen() + toBig(a).BitLen()) / 64)
		result = integer(whole)
	}
	return result
}

// smallArithmetic takes operands too small to overflow.
func smallArithmetic(op string, x, y int64) int64 {
	switch op {
	case "+":
		return x + y
	case "-":
		return x - y
	case "*":
		return x * y
	}
	remainder := (x%y + y) % y
	if op == "%" {
		return remainder
	}
	return (x - remainder) / y
}

func bigArithmetic(op string, x, y *big.Int) *big.Int {
	z := new(big.Int)
	switch op {
	case "+":
		return z.Add(x, y)
	case "-":
		return z.Sub(x, y)
	case "*":
		return z.Mul(x, y)
	case "**":
		checkBits(product(x.BitLen()-1, toInt(integer(y), "the exponent")))
		return z.Exp(x, y, nil)
	}
	quotient, remainder := z.QuoRem(x, y, new(big.Int))
	if remainder.Sign()*y.Sign() < 0 {
		quotient.Sub(quotient, big.NewInt(1))
		remainder.Add(remainder, y)
	}
	if op == "%" {
		return remainder
	}
	return quotient
}

func floatArithmetic(op string, x, y float64) float64 {
	switch op {
	case "+":
		return x + y
	case "-":
		return x - y
	case "*":
		return x * y
	case "/":
		return x / y
	case "**":
		return floatPower(x, y)
	}
	remainder := math.Mod(x, y)
	if remainder != 0 && (remainder < 0) != (y < 0) {
		remainder += y
	}
	if op == "%" {
		return math.Copysign(remainder, y)
	}
	return math.Round((x - remainder) / y)
}

func floatPower(x, y float64) float64 {
	power := math.Pow(x, y)
	if math.IsNaN(power) || math.IsInf(power, 0) {
		Failf("this power has no finite real value")
	}
	// math.Pow rounds at each multiplication, and so prints other digits than Python.
	if x != 0 && !math.IsInf(x, 0) && y == math.Trunc(y) && math.Abs(y) <= 400 {
		exact := big.NewFloat(1).SetPrec(128)
		for range int(math.Abs(y)) {
			exact.Mul(exact, big.NewFloat(x))
		}
		if y < 0 {
			exact.Quo(big.NewFloat(1), exact)
		}
		power, _ = exact.Float64()
	}
	return power
}

func decimalContext(digits int64, rounding apd.Rounder) *apd.Context {
	return &apd.Context{
		Precision: uint32(digits), Rounding: rounding, Traps: apd.DefaultTraps,
		MaxExponent: maxDigits, MinExponent: -maxDigits,
	}
}

func decimalArithmetic(op string, x, y *apd.Decimal) *apd.Decimal {
	exact, z := decimalContext(maxDigits, apd.RoundHalfEven), new(apd.Decimal)
	exact.Traps |= apd.Inexact
	rounded := decimalContext(max(quotientDigits, min(x.NumDigits()+y.NumDigits(), maxDigits)), apd.RoundHalfEven)
	var err error
	switch op {
	case "+":
		_, err = exact.Add(z, x, y)
	case "-":
		_, err = exact.Sub(z, x, y)
	case "*":
		_, err = exact.Mul(z, x, y)
	case "//":
		_, err = exact.QuoInteger(z, x, y)
	case "%":
		_, err = exact.Rem(z, x, y)
	case "**":
		return decimalPower(x, y)
	default:
		_, err = rounded.Quo(z, x, y)
		// Keep trailing zeros only as far as the operands call for.
		if z.Reduce(z); err == nil && z.Exponent > x.Exponent-y.Exponent {
			_, err = exact.Quantize(z, z, x.Exponent-y.Exponent)
		}
	}
	if err != nil || z.Form != apd.Finite {
		Failf("the result is not a decimal of at most %d digits", maxDigits)
	}
	return z
}

func decimalPower(x, y *apd.Decimal) *apd.Decimal {
	exponent, err := y.Int64()
	if err != nil || exponent > maxDigits || exponent < -maxDigits {
		Failf("a decimal's exponent must be an integer of at most %d; use the float filter first", maxDigits)
	}
	one := apd.New(1, 0)
	switch {
	case exponent == 0:
		return one
	case exponent < 0:
		return decimalArithmetic("/", one, decimalPower(x, apd.New(-exponent, 0)))
	case exponent%2 == 1:
		return decimalArithmetic("*", x, decimalPower(x, apd.New(exponent-1, 0)))
	}
	root := decimalPower(x, apd.New(exponent/2, 0))
	return decimalArithmetic("*", root, root)
}

// quantize rounds to a number of places after the point, which may be negative.
func quantize(number *apd.Decimal, places int, rounding apd.Rounder) *apd.Decimal {
	if places > maxDigits/2 || places < -maxDigits/2 {
		Failf("cannot round to more than %d places", maxDigits/2)
	}
	context, result := decimalContext(2*maxDigits, rounding), new(apd.Decimal)
	// Quantize makes zero of a number far below the last place, whichever way it rounds.
	if !number.IsZero() && number.NumDigits()+int64(number.Exponent) < int64(-places) {
		number = apd.New(int64(number.Sign()), int32(-places-1))
	}
	Must(context.Quantize(result, number, int32(-places)))
	return result
}
