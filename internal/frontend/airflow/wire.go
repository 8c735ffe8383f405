package airflow

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"github.com/pintail-data/pintail/dag"
)

// A message has the fields of every kind of request that the SDK sends.
type message struct {
	Type string `msgpack:"type"`

	DagID    string `msgpack:"dag_id"`
	RunID    string `msgpack:"run_id"`
	TaskID   string `msgpack:"task_id"`
	MapIndex *int   `msgpack:"map_index"`

	Key          string `msgpack:"key"`
	Value        value  `msgpack:"value"`
	MappedLength *int   `msgpack:"mapped_length"`
	PriorDates   bool   `msgpack:"include_prior_dates"`
	Offset       int    `msgpack:"offset"`
	Start        *int   `msgpack:"start"`
	Stop         *int   `msgpack:"stop"`
	Step         *int   `msgpack:"step"`

	ConnID      string `msgpack:"conn_id"`
	Description string `msgpack:"description"`
	Name        string `msgpack:"name"`
	URI         string `msgpack:"uri"`
	AliasName   string `msgpack:"alias_name"`

	Prefix    string       `msgpack:"prefix"`
	Limit     int          `msgpack:"limit"`
	After     optionalTime `msgpack:"after"`
	Before    optionalTime `msgpack:"before"`
	Ascending *bool        `msgpack:"ascending"`
	// These narrow a request in ways that are refused.
	PartitionKey     string `msgpack:"partition_key"`
	PartitionPattern string `msgpack:"partition_key_regexp_pattern"`
	Extra            value  `msgpack:"extra"`

	State          dag.State     `msgpack:"state"`
	Rendered       value         `msgpack:"rendered_fields"`
	Tasks          []value       `msgpack:"tasks"`
	RescheduleDate optionalTime  `msgpack:"reschedule_date"`
	Outlets        []outlet      `msgpack:"task_outlets"`
	Events         []outletEvent `msgpack:"outlet_events"`

	Classpath     string `msgpack:"classpath"`
	TriggerKwargs value  `msgpack:"trigger_kwargs"`
	NextMethod    string `msgpack:"next_method"`
	NextKwargs    value  `msgpack:"next_kwargs"`

	LogicalDate  optionalTime `msgpack:"logical_date"`
	Conf         value        `msgpack:"conf"`
	Reset        bool         `msgpack:"reset_dag_run"`
	LogicalDates []time.Time  `msgpack:"logical_dates"`
	RunIDs       []string     `msgpack:"run_ids"`
	TaskIDs      []string     `msgpack:"task_ids"`
	GroupID      string       `msgpack:"task_group_id"`
	States       []dag.State  `msgpack:"states"`
}

// An optionalTime is zero where the SDK sends None, which the library cannot decode as a time.
type optionalTime struct{ at time.Time }

func (t *optionalTime) DecodeMsgpack(d *msgpack.Decoder) (err error) {
	t.at, err = d.DecodeTime()
	return err
}

// fields are the body of a response.
type fields = map[string]any

// readFrame gives the next request, with its id still encoded.
func readFrame(from io.Reader) (id, body msgpack.RawMessage, err error) {
	var size uint32
	if err := binary.Read(from, binary.BigEndian, &size); err != nil {
		return nil, nil, err
	}
	data, err := io.ReadAll(io.LimitReader(from, int64(size)))
	// Decoding into a slice would allocate whatever length a garbled frame claims.
	decoder, parts := msgpack.NewDecoder(bytes.NewReader(data)), 0
	if err == nil {
		parts, err = decoder.DecodeArrayLen()
	}
	if err != nil || parts < 2 || decoder.DecodeMulti(&id, &body) != nil {
		return nil, nil, fmt.Errorf("a request cannot be read: %w", io.ErrUnexpectedEOF)
	}
	return id, body, nil
}

func writeFrame(to io.Writer, id, body, failure any) error {
	frame := bytes.NewBuffer(make([]byte, 4, 512))
	if err := msgpack.NewEncoder(frame).Encode([]any{id, body, failure}); err != nil {
		return err
	}
	binary.BigEndian.PutUint32(frame.Bytes(), uint32(frame.Len()-4))
	_, err := frame.WriteTo(to)
	return err
}

// moment is a time in a response, where zero is None.
func moment(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UTC().Format(time.RFC3339Nano)
}

// A value carries one of package dag's values, with its keys in order.
type value struct{ of any }

func (v value) object() *dag.Object {
	object, _ := v.of.(*dag.Object)
	return object
}

func (v value) text() string {
	text, _ := v.of.(string)
	return text
}

func (v value) EncodeMsgpack(e *msgpack.Encoder) (err error) {
	switch of := v.of.(type) {
	case []any:
		err = e.EncodeArrayLen(len(of))
		for i := 0; i < len(of) && err == nil; i++ {
			err = value{of[i]}.EncodeMsgpack(e)
		}
		return err
	case *dag.Object:
		err = e.EncodeMapLen(of.Len())
		for key, item := range of.All() {
			if err == nil {
				err = e.EncodeMulti(key, value{item})
			}
		}
		return err
	case dag.Path:
		return e.EncodeString(of.URL)
	case *big.Int:
		if !of.IsUint64() {
			return fmt.Errorf("%s is too large a number to give to Airflow", of)
		}
		return e.EncodeUint64(of.Uint64())
	case dag.Decimal:
		number, _ := strconv.ParseFloat(string(of), 64) // As Python reads JSON.
		return e.EncodeFloat64(number)
	}
	return e.Encode(v.of)
}

func (v *value) DecodeMsgpack(d *msgpack.Decoder) (err error) {
	v.of, err = decodeValue(d)
	return err
}

func decodeValue(d *msgpack.Decoder) (any, error) {
	code, err := d.PeekCode()
	switch {
	case err != nil:
		return nil, err
	case msgpcode.IsFixedMap(code) || code == msgpcode.Map16 || code == msgpcode.Map32:
		object := &dag.Object{}
		size, err := d.DecodeMapLen()
		for ; size > 0 && err == nil; size-- {
			var key, item any
			if key, err = decodeValue(d); err == nil {
				item, err = decodeValue(d)
			}
			object.Set(fmt.Sprint(key), item)
		}
		return object, err
	case msgpcode.IsFixedArray(code) || code == msgpcode.Array16 || code == msgpcode.Array32:
		list := []any{}
		size, err := d.DecodeArrayLen()
		for ; size > 0 && err == nil; size-- {
			var item any
			item, err = decodeValue(d)
			list = append(list, item)
		}
		return list, err
	}
	leaf, err := d.DecodeInterfaceLoose()
	switch leaf := leaf.(type) {
	case uint64:
		if leaf <= math.MaxInt64 {
			return int64(leaf), err
		}
		return new(big.Int).SetUint64(leaf), err
	case time.Time:
		return moment(leaf), err
	}
	return leaf, err
}
