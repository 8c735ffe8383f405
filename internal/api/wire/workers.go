package wire

import (
	"time"
)

// FleetResponse lists the processes and queues of a cluster.
type FleetResponse struct {
	Clustered bool             `json:"clustered" doc:"False on SQLite, where the server runs the tasks itself and the lists are empty."`
	Servers   []ServerResponse `json:"servers"`
	Workers   []WorkerResponse `json:"workers"`
	Queues    []QueueResponse  `json:"queues"`
}

// MemberResponse has what servers and workers have in common.
type MemberResponse struct {
	ID        string    `json:"id"`
	Host      string    `json:"host"`
	PID       int       `json:"pid"`
	Version   string    `json:"version"`
	StartedAt time.Time `json:"started_at"`
	LastSeen  time.Time `json:"last_seen"`
}

// ServerResponse is a server of a cluster.
type ServerResponse struct {
	MemberResponse
	Leader bool `json:"leader"`
}

// WorkerResponse is a worker of a cluster.
type WorkerResponse struct {
	MemberResponse
	Queues      []string `json:"queues"`
	Running     int      `json:"running"`
	Concurrency int      `json:"concurrency"`
	Draining    bool     `json:"draining"`
}

// QueueResponse is a queue with its backlog.
type QueueResponse struct {
	Name    string `json:"name"`
	Queued  int    `json:"queued"`
	Workers int    `json:"workers" doc:"Those that take the queue and are not draining."`
	Advice  string `json:"advice,omitempty" doc:"What to start, if tasks wait and no worker takes them."`
}

// AwaitedResponse lists the queues in which a task waits.
type AwaitedResponse struct {
	Queues []QueueResponse `json:"queues"`
}
