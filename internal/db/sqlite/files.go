package sqlite

import (
	"net/url"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
)

func (c config) File() (database.File, bool) {
	readOnly := c.options.Get("mode") == "ro" || c.options.Get("immutable") == "true"
	return database.File{Name: c.name, Path: c.location, Queue: c.queue, ReadOnly: readOnly}, c.location != database.InMemory
}

func (source) Attached(statement sqltext.Tokens) []database.File {
	name := statement.At(1)
	if name.Is("DATABASE") {
		name = statement.At(2)
	}
	if !statement.At(0).Is("ATTACH") || !name.IsString() {
		return nil
	}
	attached := config{location: name.Unquoted(), options: url.Values{}}
	if attached.takeURI() != nil {
		return nil
	}
	attached, err := attached.resolved()
	if file, isFile := attached.File(); isFile && err == nil {
		return []database.File{file}
	}
	return nil
}
