package cli

import (
	"bytes"
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/frontend/yaml"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/registry"
)

// schemaFile is where the starter's editor settings look for the schema.
const schemaFile = "dag.schema.json"

func (s *session) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use: "schema", Short: "Print the JSON Schema of DAG files, for editors", Args: cobra.NoArgs,
		Example: "  pintail schema > " + schemaFile,
		RunE: func(*cobra.Command, []string) error {
			schema, err := s.fileSchema()
			if err == nil {
				_, err = s.out.Write(schema)
			}
			return err
		},
	}
}

// fileSchema gives the schema of DAG files, with this program's operators.
func (s *session) fileSchema() ([]byte, error) {
	parts, err := s.gather()
	if err != nil {
		return nil, model.Invalid(err)
	}
	operators, err := registry.New(parts.Operators...)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	err = json.Indent(&text, append(dag.AppendJSON(nil, yaml.FileSchema(operators)), '\n'), "", "  ")
	return text.Bytes(), err
}
