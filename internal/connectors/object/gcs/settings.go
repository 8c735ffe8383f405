package gcs

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strconv"
	"strings"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/internal/connectors/object/cloud"
)

const cloudScope = "https://www.googleapis.com/auth/cloud-platform"

// settings are the fields of a google_cloud_platform connection.
type settings struct {
	endpoint *url.URL
	// key is the JSON of a credentials file, if the connection has one.
	key       []byte
	anonymous bool
	project   string
	scopes    []string
	// chain lists the service accounts to impersonate, each through the one before.
	chain         []string
	retries       int
	requesterPays bool
}

func readSettings(conn connection.Connection) (s settings, err error) {
	if conn.Host != "" || conn.Login != "" || conn.Password != "" {
		return s, errors.New("host, login and password are not supported: use the extras gcs.endpoint and key_path or keyfile_dict")
	}
	extras, err := cloud.Extras(conn, "key_path", "keyfile_dict", "is_anonymous", "project", "scope",
		"num_retries", "impersonation_chain", "gcs.endpoint", "gcs.requester-pays")
	if err != nil {
		return s, err
	}
	s.project = cmp.Or(extras["project"], os.Getenv("GOOGLE_CLOUD_PROJECT"))
	s.scopes = splitList(cmp.Or(extras["scope"], cloudScope))
	s.chain = splitList(extras["impersonation_chain"])
	if s.retries, err = strconv.Atoi(cmp.Or(extras["num_retries"], "5")); err != nil || s.retries < 0 {
		return s, errors.New("num_retries must be a whole number, 0 or more")
	}
	for name, flag := range map[string]*bool{"is_anonymous": &s.anonymous, "gcs.requester-pays": &s.requesterPays} {
		if *flag, err = strconv.ParseBool(cmp.Or(extras[name], "false")); err != nil {
			return s, fmt.Errorf("%s must be true or false", name)
		}
	}
	if s.key, err = readKey(extras["key_path"], extras["keyfile_dict"]); err != nil {
		return s, err
	}
	if s.anonymous && (s.key != nil || len(s.chain) > 0) {
		return s, errors.New("is_anonymous cannot go with a key or impersonation_chain")
	}
	endpoint := extras["gcs.endpoint"]
	if emulator := os.Getenv("STORAGE_EMULATOR_HOST"); endpoint == "" && emulator != "" {
		endpoint, s.anonymous = emulator, s.key == nil
		if !strings.Contains(endpoint, "://") {
			endpoint = "http://" + endpoint
		}
	}
	endpoint = strings.TrimSuffix(strings.TrimRight(endpoint, "/"), "/storage/v1")
	s.endpoint, err = url.Parse(cmp.Or(endpoint, "https://storage.googleapis.com"))
	if err != nil || s.endpoint.Host == "" || s.endpoint.Scheme != "http" && s.endpoint.Scheme != "https" {
		return s, errors.New("gcs.endpoint must be a URL such as https://storage.googleapis.com")
	}
	return s, nil
}

func readKey(path, text string) ([]byte, error) {
	switch {
	case path != "" && text != "":
		return nil, errors.New("set key_path or keyfile_dict, not both")
	case strings.Contains(path, "{"):
		return nil, errors.New("key_path is a file's path: put the key itself in keyfile_dict")
	case path != "":
		key, err := os.ReadFile(path)
		if err != nil {
			// Not wrapped, or a missing key would pass for a missing object.
			return nil, errors.New("key_path: " + err.Error())
		}
		return key, nil
	case text != "":
		return []byte(text), nil
	}
	return nil, nil
}

// splitList reads a JSON list of names, or names between commas.
func splitList(text string) []string {
	var names []string
	if json.Unmarshal([]byte(text), &names) == nil {
		return names
	}
	return strings.Fields(strings.ReplaceAll(text, ",", " "))
}
