package airflow

import (
	"cmp"
	"context"
	"hash/crc32"
	"slices"

	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/dagindex"
)

type healthResponse map[string]map[string]any

func (a *dagAPI) getHealth(ctx context.Context, _ *struct{}) (*route.Reply[healthResponse], error) {
	status := map[bool]string{true: "healthy", false: "unhealthy"}
	storeIsWell, isScheduling := a.service.Health(ctx)
	health := healthResponse{"metadatabase": {"status": status[storeIsWell]}}
	// An idle scheduler makes no passes, so its answer here is its heartbeat.
	var heartbeat moment
	if isScheduling {
		heartbeat.Time = model.Now()
	}
	for _, part := range []string{"scheduler", "triggerer", "dag_processor"} {
		health[part] = map[string]any{"status": status[!heartbeat.IsZero()], "latest_" + part + "_heartbeat": heartbeat}
	}
	return replyWith(health, nil)
}

type versionInfo struct {
	Version    string  `json:"version"`
	GitVersion *string `json:"git_version"`
}

func (a *dagAPI) getVersion(context.Context, *struct{}) (*route.Reply[versionInfo], error) {
	return replyWith(versionInfo{Version: a.version}, nil)
}

type importErrorResponse struct {
	ID         uint32 `json:"import_error_id"`
	Timestamp  moment `json:"timestamp"`
	Filename   string `json:"filename"`
	BundleName string `json:"bundle_name"`
	StackTrace string `json:"stack_trace"`
}

type importErrorCollection struct {
	ImportErrors []importErrorResponse `json:"import_errors"`
	Total        int                   `json:"total_entries"`
}

type importErrorsInput struct {
	Paging
	FilenamePattern string `query:"filename_pattern" maxLength:"1000"`
}

func (a *dagAPI) listImportErrors(_ context.Context, in *importErrorsInput) (*route.Reply[importErrorCollection], error) {
	type item = importErrorResponse
	var all []item
	matches := like(in.FilenamePattern)
	for _, e := range a.scheduler.Library.Snapshot().Errors {
		if matches(e.File) {
			all = append(all, a.importErrorOf(e))
		}
	}
	byID := func(a, b item) int { return cmp.Compare(a.ID, b.ID) }
	slices.SortFunc(all, byID)
	shown, err := page(all, in.Paging, orders[item]{
		"id": byID, "import_error_id": byID,
		"timestamp": func(a, b item) int { return a.Timestamp.Compare(b.Timestamp.Time) },
		"filename":  func(a, b item) int { return cmp.Compare(a.Filename, b.Filename) },
	})
	return replyWith(importErrorCollection{shown, len(all)}, err)
}

func (a *dagAPI) getImportError(_ context.Context, in *struct {
	ID int64 `path:"import_error_id"`
}) (*route.Reply[importErrorResponse], error) {
	var all []importErrorResponse
	for _, e := range a.scheduler.Library.Snapshot().Errors {
		all = append(all, a.importErrorOf(e))
	}
	return pick(all, func(e importErrorResponse) bool { return int64(e.ID) == in.ID }, "import error %d", in.ID)
}

// importErrorOf takes the id from the file's name, so that it outlasts a restart.
func (a *dagAPI) importErrorOf(e dagindex.ImportError) importErrorResponse {
	return importErrorResponse{
		ID: crc32.ChecksumIEEE([]byte(e.File)) >> 1, Timestamp: moment{e.Since}, Filename: e.File,
		BundleName: bundleName, StackTrace: a.workspace.Masker.Mask(e.Problems.Error()),
	}
}
