package duckdb

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/internal/db/sqlbuild"
)

func (i *instance) configure(ctx context.Context, c *config) error {
	for _, name := range c.extensions {
		if err := i.load(ctx, name, c.autoinstall); err != nil {
			return fmt.Errorf("extension %s: %w", name, err)
		}
	}
	if c.secret != nil {
		if err := c.secret.create(ctx, i.control, slices.Contains(c.extensions, "aws")); err != nil {
			return err
		}
	}
	if err := i.control.exec(ctx, "SET GLOBAL TimeZone = 'UTC'; SET GLOBAL Calendar = 'gregorian'"); err != nil {
		return err
	}
	for name, value := range c.settings.All() {
		if list, isList := value.([]any); isList {
			value = sqlbuild.List(list)
		}
		assignment := sqlbuild.Format("{} = {}", sqlbuild.Column(name), value).String()
		err := i.control.exec(ctx, "SET GLOBAL "+assignment)
		if err != nil && strings.Contains(err.Error(), "cannot be set globally") {
			i.sessionSettings = append(i.sessionSettings, "SET "+assignment)
		} else if err != nil {
			return fmt.Errorf("setting %s: %w", name, err)
		}
	}
	return nil
}
