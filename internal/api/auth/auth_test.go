package auth

import (
	"errors"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project"
	"github.com/pintail-data/pintail/internal/store"
	"github.com/pintail-data/pintail/internal/store/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openStore(t *testing.T) *store.Store {
	home := t.TempDir()
	s, err := store.Open(t.Context(), store.Address{Home: home, URL: storetest.URL(t)}, secret.NewCipher(filepath.Join(home, "key"), ""), &secret.Masker{})
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

func TestAdminIsMadeOnce(t *testing.T) {
	ctx, s := t.Context(), openStore(t)
	check(t, AddUser(ctx, s, "second", Admin, "long enough"))
	generated, err := EnsureAdmin(ctx, s, "")
	check(t, err)
	if login, err := NewGate(s).Login(ctx, "127.0.0.1", "admin", generated); err != nil || login.Role != Admin {
		t.Fatalf("got %v, %v", login.User, err)
	}
	check(t, s.DeleteUser(ctx, "admin"))
	generated, err = EnsureAdmin(ctx, s, "")
	check(t, err)
	if _, err := s.User(ctx, "admin"); generated != "" || !errors.Is(err, model.ErrNotFound) {
		t.Errorf("a second start gave %q, %v", generated, err)
	}
}

func TestLoginsExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, s := t.Context(), openStore(t)
		check(t, AddUser(ctx, s, "etl", Viewer, "long enough"))
		login, err := NewGate(s).Login(ctx, "127.0.0.1", "etl", "long enough")
		check(t, err)
		for _, want := range []User{{Name: "etl", Role: Viewer}, {}} {
			time.Sleep(LoginLifetime - time.Second)
			if got, err := Identify(ctx, s, login.Token); got != want || err != nil {
				t.Errorf("got %v, %v, want %v", got, err, want)
			}
		}
	})
}

func TestAllOfAPasswordCounts(t *testing.T) {
	long := strings.Repeat("x", 100)
	hash, err := hashPassword(long + "a")
	check(t, err)
	if !matches(hash, long+"a") || matches(hash, long+"b") || matches("", "") {
		t.Error("the wrong passwords match")
	}
}

func TestAnAddressIsThrottledAcrossNames(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate := NewGate(openStore(t))
		gate.byAddress = newLimiter(2, time.Minute)
		for i, want := range []error{ErrWrongLogin, ErrWrongLogin, ThrottledError{21}, ErrWrongLogin} {
			if _, err := gate.Login(t.Context(), "2001:db8::"+strconv.Itoa(i), strconv.Itoa(i), "wrong"); !errors.Is(err, want) {
				t.Errorf("try %d gave %v, want %v", i, err, want)
			}
			time.Sleep(20 * time.Second)
		}
	})
}

func TestTheDefaultRoleIsForTheUnmapped(t *testing.T) {
	settings := &project.OIDC{Roles: map[string]string{"guests": "viewer"}, DefaultRole: "operator"}
	for group, want := range map[string]Role{"guests": Viewer, "admin": Operator} {
		if got, err := roleIn(map[string]any{"groups": []any{group}}, settings); err != nil || got != want {
			t.Errorf("%s gave %q, want %q", group, got, want)
		}
	}
}
