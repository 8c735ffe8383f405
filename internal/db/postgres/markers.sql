-- The tables of markers that the login may use, and after them the one that it
-- could make. Another login's are left alone unless they were shared on the
-- search path, as their triggers would run with this login's rights.
SELECT nspname, relname, usable FROM (
    SELECT nspname, relname::text, TRUE AS usable, c.oid::bigint AS rank
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relname LIKE '\_pintail\_writes%' AND relkind = 'r' AND has_schema_privilege(n.oid, 'USAGE')
        AND (pg_get_userbyid(relowner) = current_user OR relname = $1::text AND pg_table_is_visible(c.oid))
        AND has_table_privilege(c.oid, 'SELECT') AND has_table_privilege(c.oid, 'INSERT') AND has_table_privilege(c.oid, 'DELETE')
    UNION ALL
    SELECT nspname,
        $1::text || CASE WHEN EXISTS (SELECT FROM pg_class WHERE relname = $1::text AND relnamespace = n.oid) THEN '_' || left(md5(current_user), 8) ELSE '' END,
        FALSE, CASE nspname WHEN current_schema() THEN 0 WHEN $2::text THEN 1 ELSE n.oid::bigint END
    FROM pg_namespace n
    WHERE nspname !~ '^(pg_|information_schema$)' AND has_schema_privilege(n.oid, 'USAGE') AND has_schema_privilege(n.oid, 'CREATE')
) candidates
ORDER BY usable DESC, rank
