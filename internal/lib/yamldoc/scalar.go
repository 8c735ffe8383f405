package yamldoc

import (
	"math"
	"math/big"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/pintail-data/pintail/dag"
)

const (
	quoted = yaml.SingleQuotedStyle | yaml.DoubleQuotedStyle
	block  = yaml.LiteralStyle | yaml.FoldedStyle
	// Reading a number takes more than linear time, so a longer one stays text.
	maxNumberLength = 1000
)

func (p *parser) scalar(source *yaml.Node) *Node {
	node := &Node{Kind: String, At: p.at(source), Text: source.Value, textLine: source.Line, textColumn: source.Column}
	tagged := source.Style&yaml.TaggedStyle != 0
	if source.Tag == "!" {
		p.report(source, `YAML drops a "!" at the start of a value; put the value in quotes`)
	}
	if tagged && source.Tag != "!!str" || !tagged && source.Style&(quoted|block) == 0 {
		node.Kind, node.scalar = resolve(source.Value)
	}
	if source.Style&block != 0 {
		p.placeBlock(node)
		node.verbatim = source.Style&yaml.LiteralStyle != 0
		return node
	}
	if tagged {
		node.textColumn += len(source.Tag) + len(" ")
	}
	if source.Anchor != "" {
		node.textColumn += len("& ") + len(source.Anchor)
	}
	if source.Style&quoted != 0 {
		node.textColumn++
	}
	return node
}

// placeBlock finds where the text of a | or > block starts.
func (p *parser) placeBlock(node *Node) {
	node.textLine++
	text := strings.TrimLeft(node.Text, "\n")
	inFile := p.line(node.textLine + len(node.Text) - len(text))
	node.textColumn = max(indentOf(inFile)-indentOf(text), 0) + 1
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// resolve types a plain scalar by the core schema of YAML 1.2.
func resolve(text string) (Kind, any) {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return Null, nil
	case "true", "True", "TRUE":
		return Bool, true
	case "false", "False", "FALSE":
		return Bool, false
	case ".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF":
		return Number, math.Inf(1)
	case "-.inf", "-.Inf", "-.INF":
		return Number, math.Inf(-1)
	case ".nan", ".NaN", ".NAN":
		return Number, math.NaN()
	}
	if number, ok := parseNumber(text); ok {
		return Number, number
	}
	return String, nil
}

func parseNumber(text string) (any, bool) {
	digits := strings.TrimLeft(text, "+-")
	switch {
	case digits == "" || len(text) > maxNumberLength || digits[0] != '.' && !isDigit(digits[0]):
		return nil, false
	case len(digits) > 1 && digits[0] == '0' && isDigit(digits[1]):
		return nil, false // A postcode or an account number keeps its zeros.
	case strings.HasPrefix(text, "0x") || strings.HasPrefix(text, "0o"):
		whole, ok := new(big.Int).SetString(text, 0)
		if !ok || strings.Contains(text, "_") {
			return nil, false
		}
		return dag.Integer(whole), true
	}
	number, err := dag.ParseNumber(text)
	return number, err == nil
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
