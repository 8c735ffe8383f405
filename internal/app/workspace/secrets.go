package workspace

import (
	"os"
	"strings"

	"github.com/pintail-data/pintail/internal/lib/redact"
	"github.com/pintail-data/pintail/internal/lib/secret"
)

// learnProcessSecrets tells the masker the secrets that are no connection or
// variable: those of the environment and .env, and the store's key.
func (w *Workspace) learnProcessSecrets() {
	secrets := redact.SecretsOfEnvironment(w.Env.Environ())
	for name, value := range w.DotEnv() {
		secrets = append(secrets, redact.SecretsOf(name, value)...)
	}
	key, _ := os.ReadFile(w.KeyFile()) // There is none until a secret is stored.
	w.Masker.Set("process", append(secrets, strings.TrimSpace(string(key)), w.Getenv(secret.KeyVariable), w.Getenv(secret.AdminPasswordVariable))...)
}
