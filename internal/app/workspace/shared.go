package workspace

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/tasklog"
	"github.com/pintail-data/pintail/internal/store"
)

// The names of what processes agree on.
const (
	pathAgreement = "shared_path"
	keyAgreement  = "key"
)

// Log returns the log of one try at an instance.
func (w *Workspace) Log(run *model.Run, instance *model.Instance, try int) tasklog.Log {
	return tasklog.Of(w.executor.Shared, run, instance, try)
}

// CheckShared fails unless this process has the same key as the others that use
// its store, and can write to the same shared path.
func (w *Workspace) CheckShared(ctx context.Context) error {
	if !w.IsClustered() {
		return nil
	}
	s, err := w.Store(ctx)
	if err != nil {
		return err
	}
	return w.checkPath(ctx, s)
}

func (w *Workspace) checkPath(ctx context.Context, s *store.Store) error {
	agreed, err := w.agreeOnMark(ctx, s)
	if err != nil {
		return err
	}
	mark, origin, _ := strings.Cut(agreed, " ")
	if found, err := w.Files.Exists(ctx, w.Shared.Join(mark)); found || err != nil {
		return err
	}
	return model.Invalidf("this process does not see the same shared path as the rest: %s has no file %s. "+
		"The store's shared path is %s. Set PINTAIL_SHARED_PATH, or shared_path in pintail.yaml, to that path as this machine reaches it. "+
		"If that is a folder that only one machine has, move its logs, scratch and %[2]s to a bucket, and set that everywhere. "+
		"If it is lost, make an empty file %[2]s in the new one", w.Shared, mark, origin)
}

// agreeOnMark gives the name of the file that marks the shared path, and then
// where that was. A mark is written before it is proposed, so that a process
// which starts at the same moment, or after a crash, finds the winner's.
func (w *Workspace) agreeOnMark(ctx context.Context, s *store.Store) (string, error) {
	mark, origin := w.Shared.Join("pintail-mark-"+strings.ToLower(rand.Text())), w.Shared.URL
	var err error
	if w.executor.Shared.IsLocal() {
		origin, err = onThisHost(origin), os.MkdirAll(w.Shared.URL, 0o700)
	}
	if err == nil {
		err = w.Files.WriteFile(ctx, mark, []byte("Pintail's processes know their shared path by this file's name. Keep it.\n"))
	}
	if err != nil {
		return "", fmt.Errorf("cannot use the shared path; check PINTAIL_SHARED_PATH, or shared_path in pintail.yaml: %w", w.Masker.Error(err))
	}
	proposal := mark.Name() + " " + origin
	agreed, err := s.Agree(ctx, pathAgreement, proposal)
	if err == nil && agreed != proposal {
		_, err = w.Files.Delete(ctx, mark, false)
	}
	return agreed, err
}

// checkKey fails unless the cipher opens what the first process to use a shared
// store sealed. Only that process may make a key.
func checkKey(ctx context.Context, s *store.Store, cipher *secret.Cipher) error {
	if !s.IsClustered() {
		return nil
	}
	agreed, err := s.Agreed(ctx, keyAgreement)
	if err == nil && agreed == "" {
		var sealed []byte
		if sealed, err = cipher.Seal([]byte(keyAgreement)); err == nil {
			agreed, err = s.Agree(ctx, keyAgreement, base64.StdEncoding.EncodeToString(sealed)+" "+onThisHost(cipher.Source()))
		}
	}
	if err != nil {
		return err
	}
	encoded, origin, _ := strings.Cut(agreed, " ")
	sealed, err := base64.StdEncoding.DecodeString(encoded)
	if _, openErr := cipher.Open(sealed); errors.Join(err, openErr) == nil {
		return nil
	}
	fault := "the key in " + cipher.Source() + " is not the one that the other processes have"
	if !cipher.HasKey() {
		fault = "this process lacks the key that the others have"
	}
	return model.Invalidf("%s. Set %s to the text of the store's key, which was first read from %s", fault, secret.KeyVariable, origin)
}

func onThisHost(location string) string {
	host, _ := os.Hostname() // It is only for people to read.
	return location + " on " + host
}
