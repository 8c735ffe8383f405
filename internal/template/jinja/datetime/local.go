package datetime

import (
	"time"

	"github.com/pintail-data/pintail/internal/template/jinja"
)

// At returns a moment of the same kind at t.
func (m Moment) At(t time.Time) Moment { return m.at(t) }

// WithLocal returns m, and has it remember how it reads in another zone.
// Arithmetic and methods are then applied to both readings.
func (m Moment) WithLocal(zone *time.Location) Moment {
	local := m.in(zone)
	m.local = &local
	return m
}

// Local returns what m would be, had it started in the zone given to WithLocal.
func (m Moment) Local() Moment {
	if m.local != nil {
		return *m.local
	}
	return m
}

// keepLocal gives a result that is a moment the same result for the local reading.
func keepLocal(result any, local func() any) any {
	moment, isMoment := result.(Moment)
	if !isMoment {
		return result
	}
	if other, ok := local().(Moment); ok {
		moment.local = &other
	}
	return moment
}

// Attr gives the moment's fields and methods.
func (m Moment) Attr(name string) (any, bool) {
	member, found := m.member(name)
	method, isMethod := member.(jinja.Func)
	if !isMethod || m.local == nil {
		return member, found
	}
	return jinja.Func{Params: method.Params, Run: func(c *jinja.Call) any {
		return keepLocal(method.Run(c), func() any {
			local, _ := m.local.member(name)
			return local.(jinja.Func).Run(c)
		})
	}}, true
}

// Binary adds and subtracts.
func (m Moment) Binary(op string, other any, reversed bool) (any, bool) {
	result, ok := m.binary(op, other, reversed)
	if m.local == nil {
		return result, ok
	}
	return keepLocal(result, func() any {
		// A day is a day on the local clock, though that may be 23 or 25 hours.
		local := *m.local
		if local.kind == pendulum {
			local.kind = aware
		}
		moved, _ := local.binary(op, other, reversed)
		return m.local.at(moved.(Moment).t)
	}), ok
}
