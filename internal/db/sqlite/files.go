package sqlite

import (
	"net/url"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/sqlparse"
)

func (c config) File() (database.File, bool) {
	readOnly := c.options.Get("mode") == "ro" || c.options.Get("immutable") == "true"
	return database.File{Name: c.name, Path: c.location, Queue: c.queue, ReadOnly: readOnly}, c.location != database.InMemory
}

func (source) Attached(statement sqltext.Tokens) (files []database.File) {
	for _, opened := range sqlparse.ParseTokens(sqltext.SQLite, statement).Opens {
		attached := config{location: opened.Path, options: url.Values{}}
		if attached.takeURI() != nil {
			continue
		}
		attached, err := attached.resolved()
		if file, isFile := attached.File(); isFile && err == nil {
			files = append(files, file)
		}
	}
	return files
}
