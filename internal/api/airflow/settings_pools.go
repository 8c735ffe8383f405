package airflow

import (
	"context"
	"math"
	"net/http"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/model"
)

// A pool with no limit has unlimitedSlots in the API, and mostSlots in the store.
const (
	unlimitedSlots = -1
	mostSlots      = math.MaxInt32
)

type poolBody struct {
	Name            string            `json:"name" maxLength:"256"`
	Slots           int               `json:"slots" minimum:"-1" doc:"-1 means no limit."`
	Description     omittable[string] `json:"description,omitempty"`
	IncludeDeferred bool              `json:"include_deferred,omitempty"`
}

type poolPatchBody struct {
	route.Precondition
	Pool            *string           `json:"pool,omitempty" nullable:"true"`
	Slots           *int              `json:"slots,omitempty" nullable:"true" minimum:"-1"`
	Description     omittable[string] `json:"description,omitempty"`
	IncludeDeferred omittable[bool]   `json:"include_deferred,omitempty"`
}

type poolResponse struct {
	Name            string  `json:"name"`
	Slots           int     `json:"slots"`
	Description     *string `json:"description"`
	IncludeDeferred bool    `json:"include_deferred"`
	OccupiedSlots   int     `json:"occupied_slots"`
	RunningSlots    int     `json:"running_slots"`
	QueuedSlots     int     `json:"queued_slots"`
	ScheduledSlots  int     `json:"scheduled_slots"`
	OpenSlots       int     `json:"open_slots"`
	DeferredSlots   int     `json:"deferred_slots"`
	TeamName        *string `json:"team_name"`
	Source          string  `json:"source" doc:"Where it is defined: store or pintail.yaml."`
}

type poolCollectionResponse struct {
	Pools        []poolResponse `json:"pools"`
	TotalEntries int            `json:"total_entries"`
}

type poolPath struct {
	Name string `path:"pool_name"`
}

func (res *resources) addPools(r *route.Router) {
	const all, one = "/api/v2/pools", "/api/v2/pools/{pool_name}"
	route.Add(r, route.Spec{Method: "GET", Path: all, Summary: "List pools", Role: route.Viewer}, res.listPools)
	route.Add(r, route.Spec{Method: "POST", Path: all, Summary: "Add a pool", Role: route.Admin, Status: 201}, res.addPool)
	route.Add(r, route.Spec{Method: "GET", Path: one, Summary: "Get a pool", Role: route.Viewer}, res.getPool)
	route.Add(r, route.Spec{Method: "PATCH", Path: one, Summary: "Change a pool", Role: route.Admin}, res.patchPool)
	route.Add(r, route.Spec{Method: "DELETE", Path: one, Summary: "Delete a pool", Role: route.Admin}, res.deletePool)
}

// allPools lists default_pool, and then the others by name. Until default_pool
// is defined, what limits its tasks is the server's parallelism.
func (res *resources) allPools(ctx context.Context) ([]poolResponse, error) {
	pools, err := res.service.Pools(ctx)
	if err != nil {
		return nil, err
	}
	descriptions, err := res.records.PoolDescriptions(ctx)
	if err != nil {
		return nil, err
	}
	first := wire.Pool{Name: model.DefaultPool, Slots: res.workspace.Settings().Parallelism, Source: workspace.StoreSource}
	if i := slices.IndexFunc(pools, func(pool wire.Pool) bool { return pool.Name == first.Name }); i >= 0 {
		first = pools[i]
		pools = slices.Delete(pools, i, i+1)
	} else if first.InUse, err = res.records.UnpooledTasks(ctx); err != nil {
		return nil, err
	}
	if descriptions[first.Name] == "" {
		descriptions[first.Name] = "Default pool"
	}
	var all []poolResponse
	for _, pool := range slices.Insert(pools, 0, first) {
		response := poolResponse{
			Name: pool.Name, Slots: pool.Slots, Description: wire.OrNull(res.workspace.Masker.Mask(descriptions[pool.Name])),
			OccupiedSlots: pool.InUse, RunningSlots: pool.InUse, OpenSlots: max(pool.Slots-pool.InUse, 0), Source: pool.Source,
		}
		if pool.Slots == mostSlots {
			response.Slots, response.OpenSlots = unlimitedSlots, unlimitedSlots
		}
		all = append(all, response)
	}
	return all, nil
}

func (res *resources) listPools(ctx context.Context, in *struct {
	Paging
	Pattern string `query:"pool_name_pattern"`
}) (*route.Reply[poolCollectionResponse], error) {
	all, err := res.allPools(ctx)
	if err != nil {
		return nil, err
	}
	ids := map[string]int{}
	for i, pool := range all {
		ids[pool.Name] = i
	}
	matches := like(in.Pattern)
	all = slices.DeleteFunc(all, func(pool poolResponse) bool { return !matches(pool.Name) })
	byName := func(a, b poolResponse) int { return strings.Compare(a.Name, b.Name) }
	picked, err := page(all, in.Paging, orders[poolResponse]{
		"id": func(a, b poolResponse) int { return ids[a.Name] - ids[b.Name] }, "name": byName, "pool": byName,
	})
	return &route.Reply[poolCollectionResponse]{Body: poolCollectionResponse{picked, len(all)}}, err
}

func (res *resources) getPool(ctx context.Context, in *poolPath) (*route.Reply[poolResponse], error) {
	all, err := res.allPools(ctx)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(all, func(pool poolResponse) bool { return pool.Name == in.Name }); i >= 0 {
		return &route.Reply[poolResponse]{Body: all[i]}, nil
	}
	return nil, route.Errorf(http.StatusNotFound, "there is no pool %q", in.Name)
}

func (res *resources) addPool(ctx context.Context, in *struct{ Body poolBody }) (*route.Reply[poolResponse], error) {
	b := in.Body
	route.Detail(ctx, "pool %s", b.Name)
	if err := checkSettingName("body.name", b.Name); err != nil {
		return nil, err
	}
	res.changing.Lock()
	defer res.changing.Unlock()
	all, err := res.allPools(ctx)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(all, func(pool poolResponse) bool { return pool.Name == b.Name }); i >= 0 {
		return nil, res.checkVacant("pool", b.Name, all[i].Source)
	}
	return res.savePool(ctx, b)
}

type poolPatchInput struct {
	Name string `path:"pool_name"`
	FieldMask
	Body poolPatchBody
}

func (res *resources) patchPool(ctx context.Context, in *poolPatchInput) (*route.Reply[poolResponse], error) {
	wanted, err := in.among("pool", "name", "slots", "description", "include_deferred")
	if err != nil {
		return nil, err
	}
	if in.Body.Pool != nil && *in.Body.Pool != in.Name {
		return nil, route.Errorf(http.StatusBadRequest, "the body's pool is not the one in the path")
	}
	res.changing.Lock()
	defer res.changing.Unlock()
	old, err := res.changeablePool(ctx, in.Name)
	if err != nil {
		return nil, err
	}
	if err := in.Body.Check(old); err != nil {
		return nil, err
	}
	b := poolBody{Name: in.Name, Slots: old.Slots, IncludeDeferred: wanted("include_deferred") && in.Body.IncludeDeferred.value}
	if wanted("slots") && in.Body.Slots != nil {
		b.Slots = *in.Body.Slots
	}
	if wanted("description") {
		b.Description = in.Body.Description
	}
	return res.savePool(ctx, b)
}

func (res *resources) changeablePool(ctx context.Context, name string) (poolResponse, error) {
	pool, err := res.getPool(ctx, &poolPath{name})
	if err != nil {
		return poolResponse{}, err
	}
	return pool.Body, res.checkStorable("pool", name, pool.Body.Source)
}

func (res *resources) savePool(ctx context.Context, b poolBody) (*route.Reply[poolResponse], error) {
	switch {
	case b.IncludeDeferred:
		return nil, route.Unprocessable("body.include_deferred", "a waiting task never holds a slot, so this can only be false")
	case b.Slots == 0:
		return nil, route.Unprocessable("body.slots", "a pool needs at least one slot; to hold its tasks back, pause their DAGs")
	case b.Slots == unlimitedSlots || b.Slots > mostSlots:
		b.Slots = mostSlots
	}
	err := res.service.SetPool(ctx, b.Name, b.Slots)
	if err == nil && b.Description.sent {
		err = res.service.DescribePool(ctx, b.Name, b.Description.value)
	}
	if err != nil {
		return nil, err
	}
	return res.getPool(ctx, &poolPath{b.Name})
}

func (res *resources) deletePool(ctx context.Context, in *poolPath) (*struct{}, error) {
	if in.Name == model.DefaultPool {
		return nil, route.Errorf(http.StatusBadRequest, "%s cannot be deleted", in.Name)
	}
	res.changing.Lock()
	defer res.changing.Unlock()
	if _, err := res.changeablePool(ctx, in.Name); err != nil {
		return nil, err
	}
	return nil, res.service.DeletePool(ctx, in.Name)
}
