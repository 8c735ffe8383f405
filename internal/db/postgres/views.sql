-- The views that depend, at any remove, on the columns $2 of table $1. Each comes
-- after those that it reads, with the statements that drop it, make it again and fill it.
WITH RECURSIVE reader (oid, path) AS (
    SELECT r.ev_class, ARRAY[r.ev_class]
    FROM pg_depend d JOIN pg_rewrite r ON d.classid = 'pg_rewrite'::regclass AND r.oid = d.objid
    WHERE d.refclassid = 'pg_class'::regclass AND d.refobjid = $1::regclass AND r.rulename = '_RETURN'
        AND d.refobjsubid IN (SELECT attnum FROM pg_attribute WHERE attrelid = $1::regclass AND attname = ANY ($2::name[]))
    UNION
    SELECT r.ev_class, path || r.ev_class
    FROM reader
        JOIN pg_depend d ON d.refclassid = 'pg_class'::regclass AND d.refobjid = reader.oid
        JOIN pg_rewrite r ON d.classid = 'pg_rewrite'::regclass AND r.oid = d.objid
    WHERE r.rulename = '_RETURN' AND r.ev_class <> ALL (path)
), dependent AS (
    SELECT c.oid, c.relowner, c.relacl, c.reloptions, c.relkind, c.relispopulated, depth,
        format('%I.%I', n.nspname, c.relname) AS name,
        CASE c.relkind WHEN 'm' THEN 'MATERIALIZED VIEW' ELSE 'VIEW' END AS kind
    FROM (SELECT oid, max(cardinality(path)) AS depth FROM reader GROUP BY oid) deepest
        JOIN pg_class c USING (oid) JOIN pg_namespace n ON n.oid = c.relnamespace
)
SELECT 'view ' || v.oid::regclass, format('DROP %s %s', kind, name), array_to_string(ARRAY(
    SELECT statement FROM (
        SELECT 1, format('CREATE %s %s %s AS %s %s', kind, name, 'WITH (' || array_to_string(reloptions, ', ') || ')',
            rtrim(pg_get_viewdef(v.oid), ';'), CASE relkind WHEN 'm' THEN 'WITH NO DATA' END)
        UNION ALL -- Default privileges would let in roles that the old view kept out.
        SELECT 2, format('REVOKE ALL ON %s FROM %s', name, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)
        FROM pg_default_acl, aclexplode(defaclacl) WHERE defaclobjtype = 'r' AND pg_get_userbyid(grantee) <> current_user
        UNION ALL
        SELECT 3, format('ALTER %s %s OWNER TO %s', kind, name, relowner::regrole)
        UNION ALL
        SELECT 4, format('GRANT %s %s ON %s TO %s %s', privilege_type, columns, name,
            CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END)
        FROM (SELECT '', relacl UNION ALL SELECT format('(%I)', attname), attacl FROM pg_attribute WHERE attrelid = v.oid) acls (columns, acl),
            aclexplode(acl)
        UNION ALL
        SELECT 4, format('COMMENT ON %s %s%s IS %L', CASE objsubid WHEN 0 THEN kind ELSE 'COLUMN' END, name, '.' || quote_ident(attname), description)
        FROM pg_description LEFT JOIN pg_attribute ON attrelid = objoid AND attnum = objsubid
        WHERE classoid = 'pg_class'::regclass AND objoid = v.oid
        UNION ALL
        SELECT 4, format('ALTER VIEW %s ALTER %I SET DEFAULT %s', name, attname, pg_get_expr(adbin, adrelid))
        FROM pg_attrdef JOIN pg_attribute ON attrelid = adrelid AND attnum = adnum WHERE adrelid = v.oid
        UNION ALL
        SELECT 4, pg_get_indexdef(indexrelid) FROM pg_index WHERE indrelid = v.oid
        UNION ALL
        SELECT 4, pg_get_triggerdef(oid) FROM pg_trigger WHERE tgrelid = v.oid
        UNION ALL
        SELECT 4, pg_get_ruledef(oid) FROM pg_rewrite WHERE ev_class = v.oid AND rulename <> '_RETURN'
    ) steps (step, statement) ORDER BY step
), '; '), CASE WHEN relkind = 'm' AND relispopulated THEN 'REFRESH MATERIALIZED VIEW ' || name END
FROM dependent v ORDER BY depth, v.oid
