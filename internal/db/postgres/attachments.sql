-- What is attached to the columns $2 of table $1, with the statements that take
-- it off, if that is needed before a column's type changes, and put it back.
WITH changed AS (
    SELECT * FROM pg_attribute WHERE attrelid = $1::regclass AND attname = ANY ($2::name[])
), attached AS (
    SELECT classid, objid FROM pg_depend JOIN changed ON refobjid = attrelid AND refobjsubid = attnum WHERE refclassid = 'pg_class'::regclass
), owned AS (
    SELECT * FROM pg_constraint WHERE conrelid = $1::regclass AND contype IN ('c', 'f', 'p', 'u', 'x')
        AND (oid IN (SELECT objid FROM attached WHERE classid = 'pg_constraint'::regclass)
            OR contype = 'x' AND conindid IN (SELECT objid FROM attached WHERE classid = 'pg_class'::regclass))
)
SELECT format('constraint %I', conname), format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname),
    format('ALTER TABLE %s ADD CONSTRAINT %I %s; COMMENT ON CONSTRAINT %2$I ON %1$s IS %4$L',
        conrelid::regclass, conname, pg_get_constraintdef(oid), obj_description(oid, 'pg_constraint'))
FROM owned
UNION ALL
SELECT 'index ' || indexrelid::regclass, 'DROP INDEX ' || indexrelid::regclass,
    format('%s; COMMENT ON INDEX %s IS %L', replace(pg_get_indexdef(indexrelid), ' ON ONLY ', ' ON '), indexrelid::regclass, obj_description(indexrelid, 'pg_class'))
FROM pg_index
WHERE indexrelid IN (SELECT objid FROM attached WHERE classid = 'pg_class'::regclass) AND indexrelid NOT IN (SELECT conindid FROM owned WHERE contype <> 'f')
UNION ALL
SELECT format('the default of column %I', attname), format('ALTER TABLE %s ALTER %I DROP DEFAULT', attrelid::regclass, attname),
    format('ALTER TABLE %s ALTER %I SET DEFAULT %s', attrelid::regclass, attname, pg_get_expr(adbin, adrelid))
FROM changed JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum WHERE attgenerated = ''
UNION ALL
SELECT format('NOT NULL on column %I', attname), '', format('ALTER TABLE %s ALTER %I SET NOT NULL', attrelid::regclass, attname)
FROM changed WHERE attnotnull
UNION ALL
SELECT format('the identity of column %I', attname), format('ALTER TABLE %s ALTER %I DROP IDENTITY', attrelid::regclass, attname),
    format('ALTER TABLE %s ALTER %I ADD GENERATED %s AS IDENTITY (START %s INCREMENT %s)', attrelid::regclass, attname,
        CASE attidentity WHEN 'a' THEN 'ALWAYS' ELSE 'BY DEFAULT' END, coalesce(pg_sequence_last_value(seqrelid) + seqincrement, seqstart), seqincrement)
FROM changed JOIN pg_sequence ON seqrelid = pg_get_serial_sequence(attrelid::regclass::text, attname)::regclass WHERE attidentity <> ''
UNION ALL
SELECT format('the comment on column %I', attname), '', format('COMMENT ON COLUMN %s.%I IS %L', attrelid::regclass, attname, comment)
FROM changed, col_description(attrelid, attnum) comment WHERE comment IS NOT NULL
UNION ALL
SELECT format('a grant on column %I', attname), '', format('GRANT %s (%I) ON %s TO %s %s', privilege_type, attname, attrelid::regclass,
    CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END)
FROM changed, aclexplode(attacl)
