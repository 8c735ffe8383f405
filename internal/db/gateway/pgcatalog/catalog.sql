-- Each statement is made only when a query needs it, after those that it names.
-- A macro's subquery uses odd column names, so that it cannot capture its arguments.
MACRO _pg_oid(a, b) AS CAST(16384 + hash(a || chr(1) || b) % 2000000000 AS BIGINT);

VIEW _pg_relations AS
SELECT _pg_oid(schema_name, name) AS _oid, schema_name AS _schema, name AS _name, kind AS _kind, comment AS _comment,
    size AS _size, width AS _width, in_search_path(database_name, schema_name) AS _visible
FROM (
    SELECT database_name, schema_name, table_name AS name, 'r' AS kind, comment, estimated_size AS size, column_count AS width FROM duckdb_tables()
    UNION ALL SELECT database_name, schema_name, view_name, 'v', comment, -1, column_count FROM duckdb_views() WHERE NOT internal
) WHERE {readable name};

VIEW _pg_columns AS
SELECT _pg_oid(schema_name, table_name) AS _oid, schema_name AS _schema, table_name AS _table, column_name AS _name,
    CAST(column_index AS SMALLINT) AS _number, comment AS _comment, is_nullable AS _nullable, column_default AS _default,
    coalesce(CASE WHEN item = data_type THEN t._type ELSE t._array END, 114) AS _type,
    CAST(coalesce(TRY_CAST(regexp_extract(item, '^DECIMAL\((\d+),\d+\)$', 1) AS INTEGER) * 65536
        + TRY_CAST(regexp_extract(item, ',(\d+)\)$', 1) AS INTEGER) + 4, -1) AS INTEGER) AS _modifier
FROM (SELECT *, regexp_replace(data_type, '\[\d*\]$', '') AS item FROM duckdb_columns() WHERE NOT internal AND {readable table_name})
LEFT JOIN (VALUES {duckdb types}) t(_duckdb, _type, _array) ON t._duckdb = split_part(item, '(', 1) AND NOT ends_with(item, ']');

VIEW _pg_keys AS
SELECT _pg_oid(schema_name, table_name || chr(1) || constraint_name) AS _oid, _pg_oid(schema_name, table_name) AS _relation,
    schema_name AS _schema, table_name AS _table, constraint_name AS _name, constraint_type AS _type, lower(constraint_type[1]) AS _kind,
    CAST([i + 1 FOR i IN constraint_column_indexes] AS SMALLINT[]) AS _numbers, constraint_column_names AS _names,
    replace(constraint_text, constraint_type || '(', constraint_type || ' (') AS _text,
    referenced_table AS _other, referenced_column_names AS _other_names
FROM duckdb_constraints() WHERE constraint_type <> 'NOT NULL' AND {readable table_name};

VIEW _pg_types AS SELECT * FROM (VALUES {types}) t(_type, _name, _sql, _category, _size, _item, _array);

MACRO current_database() AS {database};
MACRO version() AS {version};
MACRO current_user() AS {user};
MACRO session_user() AS {user};
MACRO pg_backend_pid() AS {pid};
MACRO current_setting(n) AS CASE lower(n) {settings} ELSE error('a reader cannot see the setting ' || n) END,
    (n, missing_ok) AS CASE lower(n) {settings} END;
MACRO current_schemas(implicit) AS CASE WHEN implicit THEN ['pg_catalog'] ELSE [] END || list_distinct(system.main.current_schemas(false) || [current_schema()]);
MACRO pg_get_userbyid(id) AS 'pintail';
MACRO pg_encoding_to_char(id) AS 'UTF8';
MACRO pg_is_in_recovery() AS false;
MACRO pg_type_is_visible(id) AS true;
MACRO pg_function_is_visible(id) AS true;
MACRO pg_collation_is_visible(id) AS true;
MACRO pg_relation_is_publishable(id) AS false;
MACRO pg_table_is_visible(id) AS CAST(id AS BIGINT) IN (SELECT _oid FROM _pg_relations WHERE _visible);
MACRO has_table_privilege(t, p) AS lower(p) LIKE '%select%', (u, t, p) AS lower(p) LIKE '%select%';
MACRO has_any_column_privilege(t, p) AS lower(p) LIKE '%select%', (u, t, p) AS lower(p) LIKE '%select%';
MACRO has_column_privilege(t, c, p) AS lower(p) LIKE '%select%', (u, t, c, p) AS lower(p) LIKE '%select%';
MACRO has_schema_privilege(s, p) AS lower(p) LIKE '%usage%', (u, s, p) AS lower(p) LIKE '%usage%';
MACRO has_database_privilege(d, p) AS lower(p) LIKE '%connect%', (u, d, p) AS lower(p) LIKE '%connect%';
MACRO pg_get_expr(e, r) AS CAST(e AS VARCHAR), (e, r, pretty) AS CAST(e AS VARCHAR);
MACRO pg_get_viewdef(id) AS CAST(NULL AS VARCHAR), (id, pretty) AS CAST(NULL AS VARCHAR);
MACRO pg_get_partkeydef(id) AS CAST(NULL AS VARCHAR);
MACRO pg_get_serial_sequence(t, c) AS CAST(NULL AS VARCHAR);
MACRO pg_get_statisticsobjdef_columns(id) AS CAST(NULL AS VARCHAR);
MACRO pg_get_function_result(id) AS CAST(NULL AS VARCHAR);
MACRO pg_get_function_arguments(id) AS CAST(NULL AS VARCHAR);
MACRO pg_get_triggerdef(id, pretty) AS CAST(NULL AS VARCHAR);
MACRO pg_tablespace_location(id) AS '';
MACRO shobj_description(id, catalog) AS CAST(NULL AS VARCHAR);
MACRO pg_table_size(id) AS CAST(NULL AS BIGINT);
MACRO pg_relation_size(id) AS CAST(NULL AS BIGINT);
MACRO pg_total_relation_size(id) AS CAST(NULL AS BIGINT);
MACRO pg_size_pretty(size) AS format_bytes(size);
MACRO array_upper(a, dimension) AS nullif(len(a), 0);
MACRO array_lower(a, dimension) AS CASE WHEN len(a) > 0 THEN 1 END;
MACRO _pg_expandarray(a) AS unnest(list_transform(a, lambda _x, _n: {'x': _x, 'n': _n}));
MACRO quote_ident(name) AS CASE WHEN regexp_full_match(name, '[a-z_][a-z0-9_]*') THEN name ELSE '"' || replace(name, '"', '""') || '"' END;
MACRO pg_get_constraintdef(id) AS (SELECT min(_text) FROM _pg_keys WHERE _oid = id), (id, pretty) AS (SELECT min(_text) FROM _pg_keys WHERE _oid = id);
MACRO pg_get_indexdef(id) AS (SELECT min('CREATE UNIQUE INDEX ' || _name || ' ON ' || _table || ' USING art (' || array_to_string(_names, ', ') || ')') FROM _pg_keys WHERE _oid = id),
    (id, n, pretty) AS (SELECT min(coalesce(_names[n], ' USING art (' || array_to_string(_names, ', ') || ')')) FROM _pg_keys WHERE _oid = id);
MACRO obj_description(id) AS (SELECT min(_comment) FROM _pg_relations WHERE _oid = id),
    (id, catalog) AS (SELECT min(_comment) FROM _pg_relations WHERE _oid = id);
MACRO col_description(id, n) AS (SELECT min(_comment) FROM _pg_columns WHERE _oid = id AND _number = n);
MACRO format_type(id, modifier) AS CASE
    WHEN id IN (1700, 1231) AND modifier >= 4
    THEN 'numeric(' || (modifier - 4) // 65536 || ',' || (modifier - 4) % 65536 || ')' || CASE WHEN id = 1231 THEN '[]' ELSE '' END
    ELSE (SELECT min(_sql) FROM _pg_types WHERE _type = id) END;
MACRO to_regtype(given) AS (SELECT min(_type) FROM _pg_types WHERE given IN (_name, _sql));
MACRO to_regclass(given) AS CASE replace(given, 'pg_catalog.', '') WHEN 'pg_class' THEN 1259 WHEN 'pg_namespace' THEN 2615
    ELSE coalesce(TRY_CAST(given AS BIGINT), (SELECT min(_oid) FROM _pg_relations
        WHERE lower(replace(given, '"', '')) IN (lower(_schema || '.' || _name), CASE WHEN _visible THEN lower(_name) END))) END;
MACRO _pg_class_name(id) AS coalesce((SELECT min(CASE WHEN _visible THEN _name ELSE _schema || '.' || _name END)
    FROM _pg_relations WHERE CAST(_oid AS VARCHAR) = CAST(id AS VARCHAR)), CAST(id AS VARCHAR));

VIEW pg_namespace AS
SELECT _pg_oid(schema_name, '') AS oid, schema_name AS nspname, 10 AS nspowner, CAST(NULL AS VARCHAR[]) AS nspacl
FROM duckdb_schemas() WHERE {readable schema_name}
UNION ALL VALUES (11, 'pg_catalog', 10, NULL);

VIEW pg_class AS
SELECT _oid AS oid, _name AS relname, _pg_oid(_schema, '') AS relnamespace, 0 AS reltype, 0 AS reloftype, 10 AS relowner,
    CASE _kind WHEN 'r' THEN 2 WHEN 'i' THEN 403 ELSE 0 END AS relam, 0 AS relfilenode, 0 AS reltablespace, 0 AS relpages,
    CAST(_size AS FLOAT) AS reltuples, 0 AS reltoastrelid, _oid IN (SELECT _relation FROM _pg_keys WHERE _kind IN ('p', 'u')) AS relhasindex,
    false AS relisshared, 'p' AS relpersistence, _kind AS relkind, CAST(_width AS SMALLINT) AS relnatts, 0 AS relchecks, false AS relhasrules,
    false AS relhastriggers, false AS relhassubclass, false AS relrowsecurity, false AS relforcerowsecurity, true AS relispopulated,
    'd' AS relreplident, false AS relispartition, CAST(NULL AS VARCHAR[]) AS relacl, CAST(NULL AS VARCHAR[]) AS reloptions,
    CAST(NULL AS VARCHAR) AS relpartbound
FROM (
    SELECT _oid, _name, _schema, _kind, _size, _width FROM _pg_relations
    UNION ALL SELECT _oid, _name, _schema, 'i', 0, len(_numbers) FROM _pg_keys WHERE _kind IN ('p', 'u')
);

VIEW pg_attribute AS
SELECT _oid AS attrelid, c._name AS attname, CAST(c._type AS BIGINT) AS atttypid, -1 AS attstattarget, CAST(_size AS SMALLINT) AS attlen,
    _number AS attnum, CAST(_item <> 0 AS INTEGER) AS attndims, _modifier AS atttypmod, 'p' AS attstorage, '' AS attcompression,
    NOT _nullable AS attnotnull, _default IS NOT NULL AS atthasdef, '' AS attidentity, '' AS attgenerated, false AS attisdropped,
    true AS attislocal, 0 AS attinhcount, 0 AS attcollation, CAST(NULL AS VARCHAR[]) AS attacl, CAST(NULL AS VARCHAR[]) AS attoptions,
    CAST(NULL AS VARCHAR[]) AS attfdwoptions
FROM _pg_columns c JOIN _pg_types t ON t._type = c._type;

VIEW pg_attrdef AS SELECT _oid + _number AS oid, _oid AS adrelid, _number AS adnum, _default AS adbin FROM _pg_columns WHERE _default IS NOT NULL;

VIEW pg_type AS
SELECT CAST(_type AS BIGINT) AS oid, _name AS typname, 11 AS typnamespace, 10 AS typowner, CAST(_size AS SMALLINT) AS typlen, 'b' AS typtype,
    _category AS typcategory, true AS typisdefined, ',' AS typdelim, 0 AS typrelid, _item AS typelem, _array AS typarray,
    CASE WHEN _item = 0 THEN _name || 'in' ELSE 'array_in' END AS typinput, false AS typnotnull, 0 AS typbasetype, -1 AS typtypmod,
    0 AS typndims, 0 AS typcollation, CAST(NULL AS VARCHAR) AS typdefault, CAST(NULL AS VARCHAR[]) AS typacl
FROM _pg_types;

VIEW pg_description AS
SELECT _oid AS objoid, 1259 AS classoid, 0 AS objsubid, _comment AS description FROM _pg_relations WHERE _comment IS NOT NULL
UNION ALL SELECT _oid, 1259, _number, _comment FROM _pg_columns WHERE _comment IS NOT NULL;

VIEW pg_constraint AS
SELECT k._oid AS oid, k._name AS conname, _pg_oid(k._schema, '') AS connamespace, _kind AS contype, false AS condeferrable,
    false AS condeferred, true AS convalidated, _relation AS conrelid, 0 AS contypid,
    CASE WHEN _kind IN ('p', 'u') THEN k._oid ELSE coalesce(o._oid, 0) END AS conindid, 0 AS conparentid, coalesce(o._parent, 0) AS confrelid,
    'a' AS confupdtype, 'a' AS confdeltype, 's' AS confmatchtype, true AS conislocal, false AS connoinherit, _numbers AS conkey,
    o._key AS confkey, CAST(NULL AS VARCHAR) AS conbin
FROM _pg_keys k LEFT JOIN (
    SELECT _relation AS _parent, _names, min(_oid) AS _oid, min(_numbers) AS _key FROM _pg_keys WHERE _kind IN ('p', 'u') GROUP BY ALL
) o ON o._parent = _pg_oid(k._schema, k._other) AND o._names = k._other_names;

VIEW pg_index AS
SELECT _oid AS indexrelid, _relation AS indrelid, len(_numbers) AS indnatts, len(_numbers) AS indnkeyatts, true AS indisunique,
    _kind = 'p' AS indisprimary, false AS indisexclusion, false AS indisclustered, true AS indisvalid, true AS indisready,
    false AS indisreplident, _numbers AS indkey, [0 FOR _n IN _numbers] AS indoption, [0 FOR _n IN _numbers] AS indclass,
    CAST(NULL AS VARCHAR) AS indexprs, CAST(NULL AS VARCHAR) AS indpred
FROM _pg_keys WHERE _kind IN ('p', 'u');

VIEW pg_am AS SELECT * FROM (VALUES (2, 'duckdb', 't'), (403, 'art', 'i')) t(oid, amname, amtype);
VIEW pg_tablespace AS SELECT 1663 AS oid, 'pg_default' AS spcname, 10 AS spcowner;
VIEW pg_settings AS SELECT * FROM (VALUES {setting rows}) t(name, setting);

VIEW pg_database AS
SELECT 1 AS oid, {database} AS datname, 10 AS datdba, 6 AS encoding, 'C' AS datcollate, 'C' AS datctype, false AS datistemplate,
    true AS datallowconn, -1 AS datconnlimit, 1663 AS dattablespace, CAST(NULL AS VARCHAR[]) AS datacl;

VIEW pg_roles AS
SELECT 16383 AS oid, {user} AS rolname, false AS rolsuper, true AS rolinherit, false AS rolcreaterole, false AS rolcreatedb,
    true AS rolcanlogin, false AS rolreplication, -1 AS rolconnlimit, CAST(NULL AS TIMESTAMPTZ) AS rolvaliduntil, false AS rolbypassrls;

VIEW pg_user AS SELECT {user} AS usename, 16383 AS usesysid, false AS usecreatedb, false AS usesuper;
VIEW pg_tables AS SELECT _schema AS schemaname, _name AS tablename, 'pintail' AS tableowner, CAST(NULL AS VARCHAR) AS tablespace FROM _pg_relations WHERE _kind = 'r';
VIEW pg_views AS SELECT _schema AS schemaname, _name AS viewname, 'pintail' AS viewowner, CAST(NULL AS VARCHAR) AS definition FROM _pg_relations WHERE _kind = 'v';
VIEW pg_stat_user_tables AS SELECT _oid AS relid, _schema AS schemaname, _name AS relname, _size AS n_live_tup FROM _pg_relations WHERE _kind = 'r';

VIEW _pg_information_schemata AS
SELECT {database} AS catalog_name, nspname AS schema_name, 'pintail' AS schema_owner FROM pg_namespace WHERE oid <> 11;

VIEW _pg_information_tables AS
SELECT {database} AS table_catalog, _schema AS table_schema, _name AS table_name,
    CASE _kind WHEN 'r' THEN 'BASE TABLE' ELSE 'VIEW' END AS table_type, 'NO' AS is_insertable_into, _comment AS table_comment
FROM _pg_relations;

VIEW _pg_information_views AS
SELECT {database} AS table_catalog, _schema AS table_schema, _name AS table_name, CAST(NULL AS VARCHAR) AS view_definition
FROM _pg_relations WHERE _kind = 'v';

VIEW _pg_information_columns AS
SELECT {database} AS table_catalog, _schema AS table_schema, _table AS table_name, c._name AS column_name,
    CAST(_number AS INTEGER) AS ordinal_position, _default AS column_default, CASE WHEN _nullable THEN 'YES' ELSE 'NO' END AS is_nullable,
    CASE WHEN _item = 0 THEN _sql ELSE 'ARRAY' END AS data_type, CAST(NULL AS INTEGER) AS character_maximum_length,
    CASE WHEN _modifier >= 4 THEN (_modifier - 4) // 65536 WHEN c._type IN (20, 21, 23) THEN _size * 8 END AS numeric_precision,
    CASE WHEN _modifier >= 4 THEN (_modifier - 4) % 65536 WHEN c._type IN (20, 21, 23) THEN 0 END AS numeric_scale,
    CASE WHEN c._type = 1082 THEN 0 WHEN _category IN ('D', 'T') THEN 6 END AS datetime_precision, CAST(NULL AS VARCHAR) AS collation_name,
    {database} AS udt_catalog, 'pg_catalog' AS udt_schema, t._name AS udt_name, 'NO' AS is_identity, 'NEVER' AS is_generated,
    'NO' AS is_updatable, _comment AS column_comment
FROM _pg_columns c JOIN _pg_types t ON t._type = c._type;

VIEW _pg_information_table_constraints AS
SELECT {database} AS constraint_catalog, _schema AS constraint_schema, _name AS constraint_name, {database} AS table_catalog,
    _schema AS table_schema, _table AS table_name, _type AS constraint_type
FROM _pg_keys;

VIEW _pg_information_key_column_usage AS
SELECT {database} AS constraint_catalog, _schema AS constraint_schema, _name AS constraint_name, {database} AS table_catalog,
    _schema AS table_schema, _table AS table_name, unnest(_names) AS column_name, generate_subscripts(_names, 1) AS ordinal_position
FROM _pg_keys WHERE _kind <> 'c';
