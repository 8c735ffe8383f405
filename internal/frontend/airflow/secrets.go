package airflow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"time"

	"github.com/pintail-data/pintail/connection"
)

// secretLifetime is how long an answer of the back end is used.
const secretLifetime = 30 * time.Second

// askedByPython marks the context of a child's request. The SDK has asked the back end already.
type askedByPython struct{}

// Secrets is the connection.Source for the secrets back end that Airflow is set up with, if it has one.
type Secrets struct {
	Runtime *Runtime

	configured sync.Once
	exists     bool
	answers    sync.Map
}

type secretAnswer struct {
	Text  *string
	Error string
	at    time.Time
}

// Name says where the definitions are.
func (*Secrets) Name() string { return "Airflow's secrets back end" }

// Keys gives none, since a back end cannot be listed.
func (*Secrets) Keys(context.Context, connection.Kind) ([]string, error) { return nil, nil }

// Lookup has a child ask the back end.
func (s *Secrets) Lookup(ctx context.Context, kind connection.Kind, key string) (string, bool, error) {
	if s.configured.Do(func() { s.exists = s.isConfigured() }); !s.exists {
		return "", false, nil
	}
	request := [2]string{string(kind), key}
	cached, _ := s.answers.Load(request)
	answer, _ := cached.(secretAnswer)
	if time.Since(answer.at) > secretLifetime && ctx.Value(askedByPython{}) == nil {
		answer = secretAnswer{at: time.Now()}
		reply, err := s.Runtime.call(ctx, "secret", fields{"kind": kind, "key": key}, io.Discard)
		if err = cmp.Or(err, json.Unmarshal(reply, &answer)); answer.Error != "" {
			err = errors.New(answer.Error)
		}
		if err != nil {
			return "", false, fmt.Errorf("asking Airflow's secrets back end for the %s %q: %w", kind, key, err)
		}
		s.answers.Store(request, answer)
	}
	if answer.Text == nil {
		return "", false, nil
	}
	return *answer.Text, true, nil
}

// isConfigured looks for the setting without starting Python, which projects with no back end never need.
func (s *Secrets) isConfigured() bool {
	r := s.Runtime
	named := r.Getenv("AIRFLOW__SECRETS__BACKEND") != "" || r.Getenv("AIRFLOW__WORKERS__SECRETS_BACKEND") != ""
	for _, path := range []string{r.Getenv("AIRFLOW_CONFIG"), filepath.Join(r.Dir, "airflow.cfg"), filepath.Join(cmp.Or(r.Getenv("AIRFLOW_HOME"), r.Dir), "airflow.cfg")} {
		if text, err := os.ReadFile(path); err == nil {
			named = named || regexp.MustCompile(`(?m)^(secrets_)?backend[ \t]*=[ \t]*\S`).Match(text)
			break
		}
	}
	if !named {
		return false
	}
	_, err := r.parent()
	return err == nil
}
