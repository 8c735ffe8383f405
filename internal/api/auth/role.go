// Package auth decides who may use the server: users, their roles, passwords
// and tokens, and sign-on through an OpenID Connect provider.
package auth

import "slices"

// A Role says what a user may do. The zero Role may do nothing.
type Role string

// Each role may do all that the one before it may.
const (
	Viewer   Role = "viewer"
	Operator Role = "operator"
	Admin    Role = "admin"
)

// rank orders the roles from 0, and is -1 for anything else.
func (r Role) rank() int { return slices.Index([]Role{Viewer, Operator, Admin}, r) }

// Covers reports whether r may do what needs another role.
func (r Role) Covers(needed Role) bool { return needed.rank() >= 0 && r.rank() >= needed.rank() }

// A User is someone who has logged in. The zero User is nobody.
type User struct {
	Name string
	Role Role
	// APIToken names the API token that acts for them. It is empty for a login.
	APIToken string
}
