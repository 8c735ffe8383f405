package extract

import (
	"context"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
)

// mostReaders is how many connections an application's database is asked to serve at once.
const mostReaders = 4

func readers() int { return min(max(runtime.GOMAXPROCS(0), 2), mostReaders) }

// ranges returns conditions that every value of a column meets exactly one of,
// or none if there would be no more than one.
func ranges(column string, least, greatest, pieces int64, literal func(int64) string) []string {
	const mostPieces = 64
	if pieces = min(pieces, mostPieces); pieces < 2 || greatest/pieces <= least/pieces {
		return nil
	}
	conditions, step := make([]string, pieces), greatest/pieces-least/pieces
	for i := range pieces {
		var bounds []string
		if i > 0 {
			bounds = append(bounds, column+" >= "+literal(least+i*step))
		}
		if i < pieces-1 {
			bounds = append(bounds, column+" < "+literal(least+(i+1)*step))
		}
		conditions[i] = strings.Join(bounds, " AND ")
	}
	return conditions
}

// A scan is some columns of some rows of a table.
type scan struct {
	source  source
	table   sqltext.Name
	columns []dag.Column
	// queries give the rows between them.
	queries []string
}

// newScan plans to read the rows that meet a condition. With none it reads them all, in pieces if they are many.
func newScan(ctx context.Context, from source, table sqltext.Name, names []string, condition string) (*scan, error) {
	rows := table.String()
	if condition != "" {
		rows += " WHERE " + condition
	}
	columns, expressions, err := from.describe(ctx, table, names, rows)
	if err != nil {
		return nil, err
	}
	whole := selectFrom(expressions, rows)
	s := &scan{source: from, table: table, columns: columns}
	if splitter, splits := from.(splitter); splits && condition == "" {
		pieces, err := splitter.split(ctx, table)
		if err != nil {
			return nil, err
		}
		for _, piece := range pieces {
			s.queries = append(s.queries, whole+" WHERE "+piece)
		}
	}
	if s.queries == nil {
		s.queries = []string{whole}
	}
	return s, nil
}

// The readers may be this far ahead, so that they go on while the destination stores what it has gathered.
const bytesAhead, batchesAhead = 24 << 20, 256

func weight(batch *database.Batch) (bytes int64) {
	const perValue = 9
	for i := range batch.Vectors {
		bytes += int64(len(batch.Vectors[i].Data) + perValue*batch.Len())
	}
	return min(bytes, bytesAhead)
}

// batches reads the rows, ahead of the caller. Every reader has ended when the caller's loop does.
func (s *scan) batches(ctx context.Context) database.Batches {
	return func(yield func(*database.Batch, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		batches, room := make(chan *database.Batch, batchesAhead), semaphore.NewWeighted(bytesAhead)
		var err error
		go func() {
			defer close(batches)
			err = s.read(ctx, func(batch *database.Batch) error {
				err := room.Acquire(ctx, weight(batch))
				if err == nil {
					batches <- batch
				}
				return err
			})
		}()
		defer func() {
			cancel()
			for range batches {
				continue
			}
		}()
		for batch := range batches {
			if room.Release(weight(batch)); !yield(batch, nil) {
				return
			}
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

// read has each reader take queries until none is left. The first is enough, so
// another that cannot join in is no failure.
func (s *scan) read(ctx context.Context, send func(*database.Batch) error) error {
	queue := make(chan string, len(s.queries))
	for _, query := range s.queries {
		queue <- query
	}
	close(queue)
	group, ctx := errgroup.WithContext(ctx)
	drain := func(on reader) error {
		for query := range queue {
			if err := on.unload(ctx, query, s.columns, send); err != nil {
				return err
			}
		}
		return nil
	}
	joining, tooLate := context.WithCancel(ctx)
	defer tooLate()
	for range min(readers(), len(s.queries)) - 1 {
		group.Go(func() error {
			if other, release, err := s.source.(splitter).join(joining); err == nil {
				defer release()
				// An ALTER TABLE that waits for the first reader would keep this one waiting for ever.
				if execAll(ctx, other, "SELECT 1 FROM "+s.table.String()+" LIMIT 0") == nil {
					return drain(other)
				}
			}
			return nil
		})
	}
	group.Go(func() error {
		defer tooLate()
		return drain(s.source)
	})
	return group.Wait()
}
