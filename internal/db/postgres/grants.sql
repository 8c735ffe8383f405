-- The grants that the login lacks to write the table $2 in the schema $1, with the privileges $3.
WITH target AS (
    SELECT n.oid AS schema, nspname, c.oid AS relation, relname
    FROM pg_namespace n LEFT JOIN pg_class c ON relnamespace = n.oid AND relname = $2::text
    WHERE nspname = $1::text OR $1::text = '' AND nspname = ANY (current_schemas(FALSE))
    ORDER BY c.oid IS NULL, array_position(current_schemas(FALSE), nspname) LIMIT 1
), wanted (privilege, object, is_held) AS (
    SELECT 'TEMPORARY', format('DATABASE %I', current_database()), has_database_privilege(current_database(), 'TEMPORARY')
    UNION ALL SELECT 'CREATE', format('DATABASE %I', current_database()), EXISTS (SELECT FROM target) OR has_database_privilege(current_database(), 'CREATE')
    UNION ALL SELECT 'USAGE', format('SCHEMA %I', nspname), has_schema_privilege(schema, 'USAGE') FROM target
    UNION ALL SELECT 'CREATE', format('SCHEMA %I', nspname), relation IS NOT NULL OR has_schema_privilege(schema, 'CREATE') FROM target
    UNION ALL SELECT privilege, format('%I.%I', nspname, relname), has_table_privilege(relation, privilege) FROM target, unnest($3::text[]) privilege
    -- A serial column's default takes a right of its own.
    UNION ALL SELECT 'USAGE', format('SEQUENCE %s', s.oid::regclass), CASE relkind WHEN 'S' THEN has_sequence_privilege(s.oid, 'USAGE, UPDATE') END
    FROM target JOIN pg_attrdef a ON adrelid = relation
        JOIN pg_depend ON classid = 'pg_attrdef'::regclass AND objid = a.oid AND refclassid = 'pg_class'::regclass
        JOIN pg_class s ON s.oid = refobjid
)
SELECT format('GRANT %s ON %s TO %I', string_agg(privilege, ', '), object, current_user) FROM wanted WHERE NOT is_held GROUP BY object ORDER BY 1
