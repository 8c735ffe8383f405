import java.sql.*;

/** Makes the calls of the JDBC driver that BI tools make, and prints what it sees. */
public class Metadata {
    static void show(String what, ResultSet rows, String... columns) throws SQLException {
        while (rows.next()) {
            StringBuilder line = new StringBuilder(what);
            for (String column : columns) line.append(" ").append(rows.getString(column));
            System.out.println(line);
        }
    }

    public static void main(String[] args) throws SQLException {
        try (Connection conn = DriverManager.getConnection(args[0], args[1], args[2])) {
            DatabaseMetaData meta = conn.getMetaData();
            show("catalog", meta.getCatalogs(), "TABLE_CAT");
            show("schema", meta.getSchemas(), "TABLE_SCHEM");
            show("table", meta.getTables(null, "main", "%", new String[] {"TABLE", "VIEW"}), "TABLE_NAME", "TABLE_TYPE", "REMARKS");
            show("column", meta.getColumns(null, "main", "orders", "%"), "COLUMN_NAME", "TYPE_NAME", "COLUMN_SIZE", "REMARKS");
            show("key", meta.getPrimaryKeys(null, "main", "orders"), "COLUMN_NAME");
            show("foreign", meta.getImportedKeys(null, "main", "orders"), "FKCOLUMN_NAME");
            show("index", meta.getIndexInfo(null, "main", "orders", false, true), "COLUMN_NAME");
            show("type", meta.getTypeInfo(), "TYPE_NAME");
            conn.setAutoCommit(false);
            PreparedStatement query = conn.prepareStatement("SELECT n FROM raw.events WHERE n >= ?");
            query.setFetchSize(1000);
            query.setInt(1, 10);
            long count = 0;
            for (ResultSet rows = query.executeQuery(); rows.next(); count++) {
                if (count == 5) show("between", conn.createStatement().executeQuery("SELECT count(*) AS n FROM orders"), "n");
            }
            System.out.println("fetched " + count);
        }
    }
}
