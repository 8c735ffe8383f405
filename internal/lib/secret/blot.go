package secret

// Blot stands for each byte of a secret in blotted text. No UTF-8 has it.
const Blot = 0xFF

// BlotOut hides secrets in place, so that all else keeps its offset. A Blot
// that was there before becomes another byte that no UTF-8 has.
func (m *Masker) BlotOut(text []byte) {
	spans := m.find(text)
	for at := range indexes(text, []byte{Blot}) {
		text[at] = Blot - 1
	}
	for _, found := range spans {
		for at := found.start; at < found.end; at++ {
			text[at] = Blot
		}
	}
}

// Reach is how much text on each side of a byte can make it part of a secret.
func (m *Masker) Reach() int {
	m.mu.RLock()
	defer m.mu.RUnlock()
	reach := lookBehind + longestUnknown
	for _, needle := range m.needles.all {
		reach = max(reach, len(needle))
	}
	return reach
}
