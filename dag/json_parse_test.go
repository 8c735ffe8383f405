package dag_test

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/pintail-data/pintail/dag"
)

func FuzzParseJSONAgreesWithTheStandardLibrary(f *testing.F) {
	for _, seed := range []string{
		``, `1`, ` -0 `, `"\\"`, "\"\xff\"", `[1,]`, `[1] 2`, `1e999`, `[[],{},[{}],""]`, "{ \"a\" :\t1 ,\r\n\"a\": [ 2 ] }",
		`{"]":"},:","\"":"\ud83d\ude00\ud83d é","":[true,false,null,1.50,2E-3,12345678901234567890,0.10000000000000000001]}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var got, want any
		wantErr := json.Unmarshal(data, &want)
		value, err := dag.ParseJSON(data)
		if err == nil { // A whole number that is too large for a float fails only here.
			err = json.Unmarshal(dag.AppendJSON(nil, value), &got)
		}
		if !json.Valid(data) && err == nil || wantErr == nil && (err != nil || !reflect.DeepEqual(got, want)) {
			t.Errorf("%q gives %v and %v, want %v and %v", data, got, err, want, wantErr)
		}
	})
}
