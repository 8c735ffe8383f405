package load

import (
	"github.com/pintail-data/pintail/internal/frontend"
	"github.com/pintail-data/pintail/internal/model"
)

// These have moved.
var (
	Secrets   = frontend.Secrets
	ParseTime = model.ParseTime
)
