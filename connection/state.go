package connection

import "github.com/pintail-data/pintail/internal/lib/connstate"

// State is for Pintail's own clients, which keep tokens and rate limits in it.
// A connection that no resolver gave has a new one each time.
func (c Connection) State() *connstate.State {
	if c.state == nil {
		return &connstate.State{}
	}
	return c.state
}

// WithState returns the connection with another State.
func (c Connection) WithState(state *connstate.State) Connection {
	c.state = state
	return c
}
