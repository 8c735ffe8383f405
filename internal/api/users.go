package api

import (
	"context"
	"time"

	"github.com/pintail-data/pintail/internal/api/auth"
	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/store"
)

type account struct {
	Username  string    `json:"username"`
	Role      string    `json:"role" enum:"viewer,operator,admin"`
	Source    string    `json:"source" enum:"local,oidc"`
	CreatedAt time.Time `json:"created_at"`
	Read      []string  `json:"read" doc:"The connections whose tables the user may read."`
	Revision  string    `json:"revision" doc:"Changes with the password."`
}

type accountList struct {
	Users        []account `json:"users"`
	TotalEntries int       `json:"total_entries"`
}

type newAccount struct {
	Username string    `json:"username"`
	Password string    `json:"password"`
	Role     auth.Role `json:"role" enum:"viewer,operator,admin"`
	Read     []string  `json:"read,omitempty" doc:"The connections whose tables the user may read."`
}

type accountChange struct {
	route.Precondition
	Password string    `json:"password,omitempty" minLength:"1"`
	Role     auth.Role `json:"role,omitempty" enum:"viewer,operator,admin"`
	Read     []string  `json:"read,omitempty" doc:"Replaces the connections whose tables the user may read."`
}

type userInput struct {
	Username string `path:"username"`
}

type changeUserInput struct {
	Username string `path:"username"`
	Body     accountChange
}

func (s *server) addUsers(r *route.Router) {
	const all, one = "/api/pintail/users", "/api/pintail/users/{username}"
	route.Add(r, route.Spec{Method: "GET", Path: all, Summary: "List users", Role: route.Admin}, s.listUsers)
	route.Add(r, route.Spec{Method: "POST", Path: all, Summary: "Add a user", Role: route.Admin, Status: 201}, s.addUser)
	route.Add(r, route.Spec{Method: "GET", Path: one, Summary: "Show a user", Role: route.Admin}, s.getUser)
	route.Add(r, route.Spec{Method: "PATCH", Path: one, Summary: "Change a user's role, password or right to read", Role: route.Admin}, s.changeUser)
	route.Add(r, route.Spec{Method: "DELETE", Path: one, Summary: "Delete a user", Role: route.Admin}, s.deleteUser)
}

func accountOf(u store.User) account {
	return account{u.Name, u.Role, u.Source(), u.CreatedAt, u.Reads, u.Revision()}
}

func (s *server) listUsers(ctx context.Context, _ *struct{}) (*route.Reply[accountList], error) {
	users, err := s.store.Users(ctx)
	list := accountList{make([]account, len(users)), len(users)}
	for i, user := range users {
		list.Users[i] = accountOf(user)
	}
	return &route.Reply[accountList]{Body: list}, err
}

func (s *server) getUser(ctx context.Context, in *userInput) (*route.Reply[account], error) {
	user, err := s.store.User(ctx, in.Username)
	return &route.Reply[account]{Body: accountOf(user)}, err
}

func (s *server) addUser(ctx context.Context, in *struct{ Body newAccount }) (*route.Reply[account], error) {
	reads, err := auth.CleanReads(in.Body.Read)
	route.Detail(ctx, "user %s, %s", in.Body.Username, auth.DescribeReads(auth.DescribeChange(in.Body.Role, ""), reads))
	if err != nil {
		return nil, err
	}
	if err := auth.AddUser(ctx, s.store, in.Body.Username, in.Body.Role, in.Body.Password); err != nil {
		return nil, err
	}
	if err := auth.SetReads(ctx, s.store, in.Body.Username, reads); err != nil {
		return nil, err
	}
	return s.getUser(ctx, &userInput{in.Body.Username})
}

func (s *server) changeUser(ctx context.Context, in *changeUserInput) (*route.Reply[account], error) {
	reads, err := auth.CleanReads(in.Body.Read)
	route.Detail(ctx, "%s", auth.DescribeReads(auth.DescribeChange(in.Body.Role, in.Body.Password), reads))
	if err != nil {
		return nil, err
	}
	s.changing.Lock()
	defer s.changing.Unlock()
	user, err := s.store.User(ctx, in.Username)
	if err != nil {
		return nil, err
	}
	if err := in.Body.Check(accountOf(user)); err != nil {
		return nil, err
	}
	if err := auth.ChangeUser(ctx, s.store, in.Username, in.Body.Role, in.Body.Password); err != nil {
		return nil, err
	}
	if err := auth.SetReads(ctx, s.store, in.Username, reads); err != nil {
		return nil, err
	}
	return s.getUser(ctx, &userInput{in.Username})
}

func (s *server) deleteUser(ctx context.Context, in *userInput) (*struct{}, error) {
	return nil, s.store.DeleteUser(ctx, in.Username)
}
