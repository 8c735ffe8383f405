package azure

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/internal/connectors/object/cloud"
)

// An account is where a connection leads, and how it gets in.
type account struct {
	name, endpoint string
	key, sas       string
	anonymous      bool

	tenant, clientID, clientSecret string
	managedID, workloadTenant      string
}

// readAccount reads a connection. pathHost is the host that a path names, if any.
func readAccount(conn connection.Connection, pathHost string) (account, error) {
	extras, err := cloud.Extras(conn, "connection_string", "account_name", "account_host", "account_key",
		"shared_access_key", "sas_token", "tenant_id", "managed_identity_client_id", "workload_identity_tenant_id", "anon")
	if err != nil {
		return account{}, err
	}
	if len(extras) == 0 && conn.Host+conn.Login+conn.Password == "" {
		for _, name := range []string{"connection_string", "account_name", "account_key", "sas_token"} {
			extras[name] = os.Getenv("AZURE_STORAGE_" + strings.ToUpper(name))
		}
	}
	var a account
	if text := extras["connection_string"]; text != "" {
		a, err = parseConnectionString(text)
	} else {
		a, err = readFields(conn, extras)
	}
	if err != nil {
		return a, err
	}
	return a, a.locate(pathHost)
}

func readFields(conn connection.Connection, extras map[string]string) (a account, err error) {
	a = account{
		name: extras["account_name"], key: cmp.Or(extras["account_key"], extras["shared_access_key"]), sas: extras["sas_token"],
		tenant: extras["tenant_id"], managedID: extras["managed_identity_client_id"], workloadTenant: extras["workload_identity_tenant_id"],
	}
	if a.anonymous, err = strconv.ParseBool(cmp.Or(extras["anon"], "false")); err != nil {
		return a, errors.New("anon must be true or false")
	}
	if a.tenant != "" {
		a.clientID, a.clientSecret = conn.Login, conn.Password
	} else {
		a.name, a.key = cmp.Or(a.name, conn.Login), cmp.Or(a.key, conn.Password)
	}
	host := cmp.Or(extras["account_host"], conn.Host)
	if address, token, found := strings.Cut(a.sas, "?"); found {
		host, a.sas = cmp.Or(address, host), token
	}
	if !strings.ContainsAny(host, ".:") && conn.Port == 0 {
		a.name = cmp.Or(a.name, host)
		return a, nil
	}
	return a, a.setEndpoint(host, conn.Port)
}

// parseConnectionString is ours because the library's keeps the account's name
// and key to itself, and they are needed to check hosts and sign URLs.
func parseConnectionString(text string) (account, error) {
	parts := map[string]string{}
	for part := range strings.SplitSeq(text, ";") {
		name, value, _ := strings.Cut(strings.TrimSpace(part), "=")
		parts[strings.ToLower(name)] = value
	}
	a := account{name: parts["accountname"], key: parts["accountkey"], sas: strings.TrimPrefix(parts["sharedaccesssignature"], "?")}
	if a.name+parts["blobendpoint"] == "" || a.key+a.sas == "" {
		return a, errors.New("connection_string needs AccountName or BlobEndpoint, and AccountKey or SharedAccessSignature")
	}
	usual := cmp.Or(parts["defaultendpointsprotocol"], "https") + "://" + a.name + ".blob." + cmp.Or(parts["endpointsuffix"], "core.windows.net")
	return a, a.setEndpoint(cmp.Or(parts["blobendpoint"], usual), 0)
}

// setEndpoint takes a host or a URL. An emulator's has the account as its first step.
func (a *account) setEndpoint(address string, port int) error {
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.RawQuery != "" || u.Scheme != "https" && u.Scheme != "http" {
		return errors.New("the host must be an account's name, a host name, or a URL with no query (a SAS goes in sas_token)")
	}
	if port != 0 && u.Port() == "" {
		u.Host = net.JoinHostPort(u.Hostname(), strconv.Itoa(port))
	}
	if name, host, ok := azureHost(u.Host); ok {
		a.name, a.endpoint = name, u.Scheme+"://"+host
		return nil
	}
	step, _, _ := strings.Cut(strings.TrimPrefix(u.EscapedPath(), "/"), "/")
	a.name, a.endpoint = cmp.Or(a.name, step), u.Scheme+"://"+u.Host+"/"+step
	return nil
}

// azureHost returns the account and the blob host of a host in one of Azure's clouds.
func azureHost(host string) (name, blobHost string, ok bool) {
	host = strings.Replace(strings.ToLower(host), ".dfs.core.", ".blob.core.", 1)
	prefix, domain, _ := strings.Cut(host, ".blob.core.")
	name = strings.TrimSuffix(prefix, ".privatelink")
	return name, host, isAccountName(name) && slices.Contains([]string{"windows.net", "usgovcloudapi.net", "chinacloudapi.cn"}, domain)
}

func isAccountName(name string) bool {
	return name != "" && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
}

// locate settles the endpoint. A path may supply the account, but not change it.
func (a *account) locate(pathHost string) error {
	a.name = strings.ToLower(a.name)
	if pathHost != "" {
		name, host, ok := azureHost(pathHost)
		if !ok {
			return fmt.Errorf("%s is not an Azure host: put a custom endpoint in the connection's host", pathHost)
		}
		if own := cmp.Or(a.name, a.endpoint); own != "" && own != name {
			return fmt.Errorf("the path is in the account %s, but the connection is for %s: name a connection to %[1]s in the path", name, own)
		}
		a.name, a.endpoint = name, cmp.Or(a.endpoint, "https://"+host)
	}
	switch {
	case a.name == "" && (a.endpoint == "" || a.key != ""):
		return errors.New("no storage account is named: set the connection's host or account_name, or write abfss://container@account.dfs.core.windows.net/key")
	case a.endpoint != "":
		return nil
	case !isAccountName(a.name):
		return errors.New("a storage account's name has only letters and digits")
	}
	a.endpoint = "https://" + a.name + ".blob.core.windows.net"
	return nil
}
