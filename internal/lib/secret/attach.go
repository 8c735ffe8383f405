package secret

import (
	"runtime"
	"slices"
	"strings"
	"sync"
	"unsafe"
	"weak"
)

// attachments finds a text by its address, and not by its content: the same
// words from another source are not secret. An entry goes when its text does.
var attachments = struct {
	sync.RWMutex
	byAddress map[uintptr]*attachment
}{byAddress: map[uintptr]*attachment{}}

type attachment struct {
	text    weak.Pointer[byte]
	secrets *Masker
}

// Attach returns a copy of a value in which every masker hides the given
// secrets. They stay with its texts as those are passed around, and mask
// nothing else. That is how a stored record keeps a secret that has since gone.
func Attach(value any, secrets []string) any {
	if len(secrets) == 0 {
		return value
	}
	masker := &Masker{}
	masker.Add(secrets...)
	return rewriteTexts(value, func(text string) string {
		if len(masker.find([]byte(text))) == 0 {
			return text
		}
		return attach(strings.Clone(text), masker)
	})
}

func attach(text string, secrets *Masker) string {
	start := unsafe.StringData(text)
	address, entry := uintptr(unsafe.Pointer(start)), &attachment{weak.Make(start), secrets}
	attachments.Lock()
	defer attachments.Unlock()
	attachments.byAddress[address] = entry
	runtime.AddCleanup(start, func(address uintptr) {
		attachments.Lock()
		defer attachments.Unlock()
		if attachments.byAddress[address] == entry {
			delete(attachments.byAddress, address)
		}
	}, address)
	return text
}

func attachedTo(text string) *Masker {
	start := unsafe.StringData(text)
	attachments.RLock()
	defer attachments.RUnlock()
	// The address may have been reused before its cleanup has run.
	if entry := attachments.byAddress[uintptr(unsafe.Pointer(start))]; entry != nil && entry.text.Value() == start {
		return entry.secrets
	}
	return nil
}

// Attached lists the secrets that are attached to the texts of a value.
func Attached(value any) []string {
	return collect(value, func(text string) []string {
		if secrets := attachedTo(text); secrets != nil {
			return secrets.In(text)
		}
		return nil
	})
}

// InValue lists the added and the attached secrets in the texts of a value.
func (m *Masker) InValue(value any) []string { return append(collect(value, m.In), Attached(value)...) }

func collect(value any, find func(text string) []string) (secrets []string) {
	rewriteTexts(value, func(text string) string {
		secrets = append(secrets, find(text)...)
		return text
	})
	slices.Sort(secrets)
	return slices.Compact(secrets)
}
