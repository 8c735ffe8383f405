package storage

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/object"
	"github.com/pintail-data/pintail/internal/connectors/object/azure"
	"github.com/pintail-data/pintail/internal/connectors/object/gcs"
	"github.com/pintail-data/pintail/internal/connectors/object/s3"
	"github.com/pintail-data/pintail/internal/connectors/object/web"
	"github.com/pintail-data/pintail/internal/lib/suggest"
)

// A service is a kind of remote store.
type service struct {
	schemes []string
	// types are the types of connection that reach it.
	types      []string
	defaultIDs []string
	open       object.Opener
}

func services() []service {
	return []service{
		{[]string{"s3", "s3a", "s3n"}, []string{"aws"}, []string{"aws_default"}, s3.Open},
		{[]string{"gs", "gcs"}, []string{"google_cloud_platform"}, []string{"google_cloud_default"}, gcs.Open},
		{
			[]string{"abfs", "abfss", "adl", "az"}, []string{"wasb", "adls", "azure_data_lake"},
			[]string{"wasb_default", "adls_default", "azure_data_lake_default"}, azure.Open,
		},
		{[]string{"http", "https"}, []string{"http", "https"}, nil, web.Open},
	}
}

func serviceOf(scheme string) (service, error) {
	known := []string{"file"}
	for _, s := range services() {
		if slices.Contains(s.schemes, scheme) {
			return s, nil
		}
		known = append(known, s.schemes...)
	}
	return service{}, fmt.Errorf("unknown scheme %q%s", scheme, suggest.Hint(scheme, known))
}

// A Client reaches every kind of path. It is safe for concurrent use.
type Client struct {
	connections *connection.Resolver
	// defaults stand in for the default connections, by type.
	defaults map[string]connection.Connection
	stores   *storeCache
	// checkWrite is nil unless writes are guarded.
	checkWrite func(ctx context.Context, connID string) error
}

// NewClient returns a client, which connects to nothing until a path is used.
func NewClient(connections *connection.Resolver) *Client {
	return &Client{
		connections: connections,
		defaults:    map[string]connection.Connection{},
		stores:      &storeCache{opened: map[storeKey]object.Store{}},
	}
}

// WithDefault returns a view of the client in which conn serves the paths of
// its service that name no connection.
func (c *Client) WithDefault(conn connection.Connection) *Client {
	view := *c
	view.defaults = maps.Clone(c.defaults)
	view.defaults[conn.Type] = conn
	return &view
}

// locate finds the store that holds a path.
func (c *Client) locate(ctx context.Context, p dag.Path) (location, error) {
	place := p.Location()
	switch {
	case place.IsLocal() && place.Key == "":
		return location{}, errors.New("the path is empty")
	case place.IsLocal():
		key := filepath.Clean(place.Key)
		if strings.HasSuffix(place.Key, "/") && key != "/" {
			key += "/"
		}
		return location{Location: dag.Location{Key: key}, store: disk{}}, nil
	}
	at, err := c.locateRemote(ctx, place)
	if err != nil {
		return at, fmt.Errorf("%s: %w", at, err)
	}
	return at, nil
}

func (c *Client) locateRemote(ctx context.Context, place dag.Location) (location, error) {
	at := location{Location: place}
	s, err := serviceOf(place.Scheme)
	if err != nil {
		return at, err
	}
	if place.Bucket == "" {
		return at, errors.New("a bucket or host must follow the scheme")
	}
	if place.IsWeb() {
		c.connections.Mask("", place.Path().URL) // Its query may hold a signature.
	}
	conn, err := c.connectionFor(ctx, s, place)
	if err != nil {
		return at, err
	}
	if conn.Type != "" && !slices.Contains(s.types, conn.Type) {
		return at, fmt.Errorf("connection %s has type %s, but %s:// needs %s", conn.ID, conn.Type, place.Scheme, strings.Join(s.types, " or "))
	}
	at.service, at.connection = s.schemes[0], conn.ID
	at.store, err = c.stores.get(ctx, s, conn, place)
	if c.checkWrite != nil {
		at.store = guardedStore{at.store, c, conn.ID}
	}
	return at, err
}

func (c *Client) connectionFor(ctx context.Context, s service, place dag.Location) (connection.Connection, error) {
	if login, password, found := strings.Cut(place.ConnID, ":"); found {
		return c.webLogin(place, login, password)
	}
	if place.ConnID != "" {
		return c.connections.Get(ctx, place.ConnID)
	}
	for _, typ := range s.types {
		if conn, found := c.defaults[typ]; found {
			return conn, nil
		}
	}
	for _, id := range s.defaultIDs {
		if conn, err := c.connections.Get(ctx, id); !errors.Is(err, connection.ErrNotFound) {
			return conn, err
		}
	}
	return connection.Connection{}, nil
}

// webLogin makes a connection of the user:password@ in a URL.
func (c *Client) webLogin(place dag.Location, login, password string) (connection.Connection, error) {
	c.connections.Mask("password", password)
	if !place.IsWeb() {
		return connection.Connection{}, errors.New("what stands before @ must be a connection's id; put the keys in a connection")
	}
	login, loginErr := url.PathUnescape(login)
	password, passwordErr := url.PathUnescape(password)
	if loginErr != nil || passwordErr != nil {
		return connection.Connection{}, errors.New("a % in a user name or password must be written %25")
	}
	c.connections.Mask("password", password)
	return connection.Connection{Type: "http", Host: place.Scheme + "://" + place.Bucket, Login: login, Password: password}, nil
}

// A storeCache keeps stores, and so their sockets and tokens, for as long as
// their connections say the same.
type storeCache struct {
	mutex  sync.Mutex
	opened map[storeKey]object.Store
}

type storeKey struct{ scheme, host, connection string }

func (c *storeCache) get(ctx context.Context, s service, conn connection.Connection, place dag.Location) (object.Store, error) {
	key := storeKey{place.Scheme, place.Host, conn.JSON()}
	if place.IsWeb() {
		key.host = place.Bucket
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if store, found := c.opened[key]; found {
		return store, nil
	}
	// The store outlives the call that first needs it.
	store, err := s.open(context.WithoutCancel(ctx), conn, place)
	if err == nil {
		c.opened[key] = store
	}
	return store, err
}
