package database

import "github.com/pintail-data/pintail/database/sqltext"

// A File is a database on one machine's disk.
type File struct {
	// Name is the path as the user wrote it, and Path the same after RealPath.
	Name, Path string
	// Queue, if set, is that of the workers which are to have the file.
	Queue    string
	ReadOnly bool
}

// A FileSource is a Source that may open files.
type FileSource interface {
	// File returns the database's own file, if it is one.
	File() (File, bool)
	// Attached returns the other files that a statement opens.
	Attached(statement sqltext.Tokens) []File
}
