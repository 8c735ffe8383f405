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
	if err := i.setTimeZone(ctx, c); err != nil {
		return err
	}
	for name, value := range c.settings.All() {
		if list, isList := value.([]any); isList {
			value = sqlbuild.List(list)
		}
		assignment := sqlbuild.Format("{} = {}", sqlbuild.Column(name), value).String()
		if isMotherDuck(c.path) && (name == "timezone" || name == "calendar") {
			i.sessionSettings = append(i.sessionSettings, "SET "+assignment)
			continue
		}
		err := i.control.exec(ctx, "SET GLOBAL "+assignment)
		if err != nil && strings.Contains(err.Error(), "cannot be set globally") {
			i.sessionSettings = append(i.sessionSettings, "SET "+assignment)
		} else if err != nil {
			return fmt.Errorf("setting %s: %w", name, err)
		}
	}
	return nil
}

// setTimeZone keeps results from depending on the machine's time zone and locale.
func (i *instance) setTimeZone(ctx context.Context, c *config) error {
	if !isMotherDuck(c.path) {
		return i.control.exec(ctx, "SET GLOBAL TimeZone = 'UTC'; SET GLOBAL Calendar = 'gregorian'")
	}
	// MotherDuck's saas_mode locks the configuration, perhaps even a session's.
	for _, statement := range []string{"SET SESSION TimeZone = 'UTC'", "SET SESSION Calendar = 'gregorian'"} {
		if err := i.control.exec(ctx, statement); err == nil {
			i.sessionSettings = append(i.sessionSettings, statement)
		} else if !strings.Contains(err.Error(), "has been locked") {
			return err
		}
	}
	return nil
}
