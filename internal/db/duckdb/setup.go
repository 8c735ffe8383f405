package duckdb

import (
	"context"
	"errors"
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
	const statements = "SET SESSION TimeZone = 'UTC'; SET SESSION Calendar = 'gregorian'"
	err := i.control.exec(ctx, statements)
	if err == nil {
		i.sessionSettings = append(i.sessionSettings, statements)
	}
	if err == nil || !strings.Contains(err.Error(), "has been locked") {
		return err
	}
	// In any other zone or calendar, one of these moments would read differently.
	isUTC, err := i.control.value(ctx, `SELECT [to_timestamp(0), to_timestamp(1750000000)]::VARCHAR[] = ['1970-01-01 00:00:00+00', '2025-06-15 15:06:40+00']`)
	if err == nil && isUTC != true {
		err = errors.New("saas_mode keeps this machine's time zone and calendar, which would shift dates; start Pintail with TZ=UTC and LC_ALL=C")
	}
	return err
}
