package airflow

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/internal/api/route"
)

type dagVersionCollection struct {
	Versions []dagVersionRecord `json:"dag_versions"`
	Total    int                `json:"total_entries"`
}

// versionsOf lists the versions of one DAG, or for ~ of all.
func (a *dagAPI) versionsOf(ctx context.Context, dagID string) (all []dagVersionRecord, _ error) {
	for _, id := range a.dagIDsOr(searched(dagID)) {
		versions, _, err := a.service.Versions(ctx, id)
		if err != nil {
			return nil, err
		}
		for _, version := range versions {
			all = append(all, versionOf(id, version))
		}
	}
	return all, nil
}

func (a *dagAPI) listVersions(ctx context.Context, in *struct {
	DAGPath
	Paging
	Number int    `query:"version_number"`
	Bundle string `query:"bundle_name"`
}) (*route.Reply[dagVersionCollection], error) {
	type item = dagVersionRecord
	all, err := a.versionsOf(ctx, in.DagID)
	if err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, func(v item) bool {
		return v.Number != cmp.Or(in.Number, v.Number) || v.BundleName != cmp.Or(in.Bundle, v.BundleName)
	})
	shown, err := page(all, in.Paging, orders[item]{
		"id":             func(a, b item) int { return a.CreatedAt.Compare(b.CreatedAt.Time) }, // Airflow's ids rise with time.
		"version_number": func(a, b item) int { return cmp.Compare(a.Number, b.Number) },
	})
	return replyWith(dagVersionCollection{shown, len(all)}, err)
}

func (a *dagAPI) getDAGVersion(ctx context.Context, in *struct {
	DAGPath
	Number int `path:"version_number"`
}) (*route.Reply[dagVersionRecord], error) {
	all, err := a.versionsOf(ctx, in.DagID)
	if err != nil {
		return nil, err
	}
	return pick(all, func(v dagVersionRecord) bool { return v.DagID == in.DagID && v.Number == in.Number }, "version %d of DAG %q", in.Number, in.DagID)
}

type dagSourceResponse struct {
	Content     string `json:"content"`
	DagID       string `json:"dag_id"`
	DisplayName string `json:"dag_display_name"`
	Number      int    `json:"version_number"`
}

// A sourceReply is a dagSourceResponse, or plain text if that was asked for.
type sourceReply struct {
	ContentType string `header:"Content-Type"`
	Body        []byte
}

func (a *dagAPI) getSource(ctx context.Context, in *struct {
	DAGPath
	Number int    `query:"version_number" minimum:"1"`
	Accept string `header:"Accept"`
}) (*sourceReply, error) {
	source, number, err := a.service.VersionSource(ctx, in.DagID, in.Number)
	if err != nil {
		return nil, err
	}
	text := source.Files[source.File]
	if strings.HasPrefix(in.Accept, "text/plain") {
		return &sourceReply{"text/plain; charset=utf-8", []byte(text)}, nil
	}
	body, err := json.Marshal(dagSourceResponse{text, in.DagID, in.DagID, number})
	return &sourceReply{"application/json", body}, err
}
