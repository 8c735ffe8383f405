package model

import "strings"

// ResolveName finds the task or group that a name means inside the task from.
// The innermost group wins: inside a.b.c, it is a.b.name, else a.name, else name.
func ResolveName(from, name string, exists func(id string) bool) (id string, found bool) {
	for {
		dot := strings.LastIndexByte(from, '.')
		if id := from[:dot+1] + name; exists(id) {
			return id, true
		}
		if dot < 0 {
			return "", false
		}
		from = from[:dot]
	}
}
