package jinja

const (
	maxSteps     = 10_000_000
	maxTextBytes = 32 << 20
	maxItems     = 1_000_000
	maxTokens    = 2_000_000
	maxDigits    = 4300 // Python prints no longer integer either.
	maxIntBits   = maxDigits * 3322 / 1000
	maxNesting   = 200
	maxCallDepth = 100
	maxChoices   = 10_000

	// Bulk copying is cheaper than evaluating, and is charged so.
	bytesPerStep = 64
	itemsPerStep = 4
)

// spend uses up fuel, which bounds both time and memory.
func (s *state) spend(steps int) {
	if s.steps += steps; s.steps > maxSteps {
		Failf("the template does too much work (over %d steps); do this work in a task", maxSteps)
	}
}

// reserveText pays for text, before it is made where it could be huge.
func (s *state) reserveText(bytes int) {
	checkTextSize(bytes)
	s.spend(bytes / bytesPerStep)
}

func (s *state) reserveItems(count int) {
	if count > maxItems {
		Failf("a list in a template may have at most %d items", maxItems)
	}
	s.spend(count / itemsPerStep)
}

func checkTextSize(bytes int) {
	if bytes > maxTextBytes {
		Failf("the template makes more than %d MiB of text", maxTextBytes>>20)
	}
}

func checkNesting(depth int) {
	if depth > maxNesting {
		Failf("nested more than %d deep", maxNesting)
	}
}

// product multiplies sizes, giving one past every limit rather than overflow.
func product(a, b int) int {
	const huge = 1 << 30
	return min(min(max(a, 0), huge)*min(max(b, 0), huge), huge)
}
