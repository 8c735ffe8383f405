package connection

// Masked returns text with its secrets hidden. Call it before text is shortened,
// since part of a secret would not be recognised later.
func (r *Resolver) Masked(text string) string { return r.masker.Mask(text) }
