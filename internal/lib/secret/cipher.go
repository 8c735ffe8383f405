package secret

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/pintail-data/pintail/internal/lib/fsync"
)

// KeyVariable names the environment variable that may hold the key.
const KeyVariable = "PINTAIL_SECRET_KEY"

// AdminPasswordVariable names the one that may hold the first admin's password.
const AdminPasswordVariable = "PINTAIL_ADMIN_PASSWORD"

// DatabaseVariable names the one that puts the store on PostgreSQL, and may hold its password.
const DatabaseVariable = "PINTAIL_DATABASE_URL"

// A Cipher encrypts secrets with AES-256-GCM. It is safe for concurrent use.
type Cipher struct {
	keyFile, keyFromEnv string

	mu   sync.Mutex
	aead cipher.AEAD
}

// NewCipher returns a cipher whose key is keyFromEnv or, if that is empty, the
// text of keyFile. It touches nothing until it is used.
func NewCipher(keyFile, keyFromEnv string) *Cipher {
	return &Cipher{keyFile: keyFile, keyFromEnv: strings.TrimSpace(keyFromEnv)}
}

// HasKey reports whether there is a key, without making one.
func (c *Cipher) HasKey() bool {
	_, err := c.load()
	return !errors.Is(err, fs.ErrNotExist)
}

// Key returns the text of the key, to be masked. It is empty if there is none.
func (c *Cipher) Key() string {
	text, _ := c.keyText()
	return text
}

// Source names where the key is, or would be, read from.
func (c *Cipher) Source() string {
	if c.keyFromEnv != "" {
		return KeyVariable
	}
	return c.keyFile
}

// Seal encrypts plain, and makes the key file if there is no key yet.
func (c *Cipher) Seal(plain []byte) ([]byte, error) {
	aead, err := c.load()
	if errors.Is(err, fs.ErrNotExist) {
		if err := createKey(c.keyFile); err != nil {
			return nil, fmt.Errorf("cannot make the key that encrypts secrets: %w", err)
		}
		aead, err = c.load()
	}
	if err != nil {
		return nil, err
	}
	return aead.Seal(nil, nil, plain, nil), nil
}

// Open decrypts what Seal returned.
func (c *Cipher) Open(sealed []byte) ([]byte, error) {
	aead, err := c.load()
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the key to the stored secrets is missing; restore %s, or set %s to its text", c.keyFile, KeyVariable)
	}
	if err != nil {
		return nil, err
	}
	plain, err := aead.Open(nil, nil, sealed, nil)
	if err != nil {
		return nil, fmt.Errorf("the key in %s does not open a stored secret; restore the key that it was stored with", c.Source())
	}
	return plain, nil
}

func (c *Cipher) load() (cipher.AEAD, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.aead != nil {
		return c.aead, nil
	}
	text, err := c.keyText()
	if err != nil {
		return nil, err
	}
	key := sha256.Sum256([]byte(text))
	block, err := aes.NewCipher(key[:])
	if err != nil {
		return nil, err
	}
	c.aead, err = cipher.NewGCMWithRandomNonce(block)
	return c.aead, err
}

func (c *Cipher) keyText() (string, error) {
	if c.keyFromEnv != "" {
		return c.keyFromEnv, nil
	}
	data, err := os.ReadFile(c.keyFile)
	if err != nil {
		return "", fmt.Errorf("cannot read the key to the stored secrets: %w", err)
	}
	text := strings.TrimSpace(string(data))
	if text == "" {
		return "", fmt.Errorf("the key file %s is empty; restore it, or set %s", c.keyFile, KeyVariable)
	}
	return text, nil
}

// createKey makes the key file, whole or not at all. A link never replaces a
// file, so of two processes that race, both end up with the winner's key.
func createKey(path string) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(dir, ".key-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	_, err = draft.WriteString(rand.Text() + rand.Text() + "\n")
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return fsync.Path(dir)
}
