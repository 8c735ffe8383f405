// The forms of the connection types. Rarer extras need no field: they are edited as JSON.
import { Cable, Cloud, CloudCog, Database, Globe, HardDrive, Hash, Mail, Webhook, type LucideIcon } from "lucide-react";

export const coreKeys = ["host", "port", "schema", "login", "password"] as const;
export type FieldKey = (typeof coreKeys)[number] | `extra.${string}`;
export type Values = Partial<Record<FieldKey, string>>;

export interface FieldSpec {
  key: FieldKey;
  /** Extras that win over the key. The field edits one of them instead, if it is set. */
  overriddenBy?: string[];
  label: string;
  input?: "secret" | "number" | "flag";
  choices?: string[];
  placeholder?: string;
  hint?: string;
  required?: boolean;
  /** Takes a whole row, where others share one. */
  wide?: boolean;
}

export interface Kind {
  name: string;
  label: string;
  icon: LucideIcon;
  group: "Databases" | "Files and APIs" | "Notifications" | "Other";
  /** The conn_types that it edits. A new connection gets the first. */
  types: string[];
  /** Tells it from a later kind of the same type. */
  fits?: (values: Values) => boolean;
  fields: FieldSpec[];
  initial?: Values;
  /** An example of the path that a test needs, if it needs one. */
  testPath?: string;
  testNote?: string;
  extrasHint?: string;
}

const host: FieldSpec = { key: "host", label: "Host" };
const port: FieldSpec = { key: "port", label: "Port", input: "number" };
const login: FieldSpec = { key: "login", label: "Login" };
const password: FieldSpec = { key: "password", label: "Password", input: "secret" };
export const coreFields: FieldSpec[] = [host, port, login, password, { key: "schema", label: "Schema" }];

const readOnly: FieldSpec = { key: "extra.read_only", label: "Read only", input: "flag" };
const queue: FieldSpec = {
  key: "extra.queue",
  label: "Queue",
  hint: "With several machines, the queue of the worker that has the file.",
};
const region: FieldSpec = { key: "extra.region_name", label: "Region", placeholder: "us-east-1" };
const authorization: FieldSpec = {
  key: "extra.Authorization",
  label: "Authorization header",
  input: "secret",
  placeholder: "Bearer …",
  wide: true,
};
const rateLimit: FieldSpec = { key: "extra.rate_limit", label: "Rate limit", placeholder: "5/s" };
const oauth: FieldSpec = { key: "extra.auth", overriddenBy: ["auth_type"], label: "Sign-in", choices: ["oauth2"] };
const tokenURL: FieldSpec = { key: "extra.token_url", label: "Token URL", wide: true };
const scope: FieldSpec = { key: "extra.scope", label: "Scope" };
const refreshToken: FieldSpec = {
  key: "extra.refresh_token",
  label: "Refresh token",
  input: "secret",
  hint: "Leave it empty to use client credentials.",
};
const usesOAuth = (values: Values): boolean => (values["extra.auth"] ?? values["extra.auth_type"]) === "oauth2";
const file = (placeholder: string): FieldSpec => ({
  key: "host",
  overriddenBy: ["database"],
  label: "File",
  placeholder,
  hint: "A database file, relative to the project, and made if it is missing. Leave it empty to work in memory.",
  wide: true,
});
const duckdbLimits: FieldSpec[] = [
  { key: "extra.memory_limit", label: "Memory limit", placeholder: "4GB" },
  { key: "extra.threads", label: "Threads", input: "number", placeholder: "One for each core" },
];
const autoinstall: FieldSpec = { key: "extra.autoinstall_extensions", label: "Download extensions", input: "flag" };
const duckdbExtras = "Such as extensions, settings and temp_directory.";

function isMotherDuck(values: Values): boolean {
  const named = values["extra.database"];
  const token = values.password ?? values["extra.motherduck_token"] ?? values["extra.token"];
  return /^(md|motherduck):/i.test(named ?? values.host ?? "") || (named === undefined && token !== undefined);
}

export const otherKind: Kind = {
  name: "other",
  label: "Another type",
  icon: Cable,
  group: "Other",
  types: [],
  fields: coreFields,
};

export const kinds: Kind[] = [
  {
    name: "duckdb",
    label: "DuckDB",
    icon: HardDrive,
    group: "Databases",
    types: ["duckdb"],
    fits: (values) => !isMotherDuck(values),
    fields: [file("data/lake.duckdb"), ...duckdbLimits, queue, readOnly, autoinstall],
    extrasHint: duckdbExtras,
  },
  {
    name: "motherduck",
    label: "MotherDuck",
    icon: Cloud,
    group: "Databases",
    types: ["duckdb"],
    initial: { host: "md:", "extra.autoinstall_extensions": "true" },
    fields: [
      { key: "schema", overriddenBy: ["database"], label: "Database", placeholder: "my_db", wide: true },
      {
        ...password,
        overriddenBy: ["motherduck_token", "token"],
        label: "Token",
        hint: "Leave it empty to use the server's motherduck_token.",
        wide: true,
      },
      readOnly,
      autoinstall,
    ],
    extrasHint: "Such as attach_mode, saas_mode and settings.",
  },
  {
    name: "duckdb_aws",
    label: "DuckDB on AWS",
    icon: CloudCog,
    group: "Databases",
    types: ["duckdb_aws"],
    fields: [
      file("data/lake.duckdb"),
      { key: "extra.aws_conn_id", label: "AWS connection", placeholder: "aws_default" },
      {
        key: "extra.credential_strategy",
        label: "Credentials",
        choices: ["credential_chain", "config", "none"],
        hint: "config uses the AWS connection's keys.",
      },
      region,
      { key: "extra.s3_endpoint_url", label: "S3 endpoint", placeholder: "The AWS connection's" },
      ...duckdbLimits,
      queue,
      readOnly,
    ],
    testNote: "The test opens the database, and does not reach S3.",
    extrasHint: duckdbExtras,
  },
  {
    name: "postgres",
    label: "PostgreSQL",
    icon: Database,
    group: "Databases",
    types: ["postgres"],
    fields: [
      { ...host, placeholder: "db.example.com" },
      { ...port, placeholder: "5432" },
      { ...login, label: "User" },
      password,
      { key: "schema", overriddenBy: ["database", "dbname"], label: "Database" },
      {
        key: "extra.sslmode",
        label: "SSL mode",
        choices: ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"],
      },
    ],
    extrasHint: "Such as search_path, sslrootcert and connect_timeout.",
  },
  {
    name: "mysql",
    label: "MySQL or MariaDB",
    icon: Database,
    group: "Databases",
    types: ["mysql"],
    fields: [
      { ...host, placeholder: "db.example.com" },
      { ...port, placeholder: "3306" },
      { ...login, label: "User" },
      password,
      { key: "schema", label: "Database", hint: "The extract operator copies tables from it." },
      {
        key: "extra.ssl_mode",
        label: "SSL mode",
        choices: ["DISABLED", "PREFERRED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY"],
      },
    ],
    extrasHint: "Such as ssl, unix_socket and connect_timeout.",
  },
  {
    name: "sqlite",
    label: "SQLite",
    icon: HardDrive,
    group: "Databases",
    types: ["sqlite"],
    fields: [file("data/shop.db"), queue, readOnly],
    extrasHint: "Such as mode and immutable.",
  },
  {
    name: "aws",
    label: "AWS",
    icon: Cloud,
    group: "Files and APIs",
    types: ["aws"],
    fields: [
      { ...login, label: "Access key ID", hint: "With no keys or profile, the server's are used." },
      { ...password, label: "Secret access key" },
      region,
      { key: "extra.profile_name", label: "Profile" },
      { key: "extra.role_arn", label: "Role to assume", placeholder: "arn:aws:iam::…" },
      { key: "extra.aws_session_token", label: "Session token", input: "secret" },
      { key: "extra.endpoint_url", label: "Endpoint", hint: "For a store that is compatible with S3.", wide: true },
    ],
    testPath: "s3://bucket",
    extrasHint: "Such as assume_role_kwargs, config_kwargs and verify.",
  },
  {
    name: "gcs",
    label: "Google Cloud",
    icon: Cloud,
    group: "Files and APIs",
    types: ["google_cloud_platform"],
    fields: [
      { key: "extra.key_path", label: "Key file", hint: "With no key, the server's credentials are used." },
      { key: "extra.keyfile_dict", label: "Or the key's JSON", input: "secret" },
      { key: "extra.project", label: "Project" },
      { key: "extra.impersonation_chain", label: "Accounts to impersonate", placeholder: "Between commas" },
      { key: "extra.gcs.endpoint", label: "Endpoint", placeholder: "Google's", wide: true },
      { key: "extra.is_anonymous", label: "Send no credentials", input: "flag" },
      { key: "extra.gcs.requester-pays", label: "Bill requests to the project", input: "flag" },
    ],
    testPath: "gs://bucket",
    extrasHint: "Such as scope and num_retries.",
  },
  {
    name: "azure",
    label: "Azure",
    icon: Cloud,
    group: "Files and APIs",
    types: ["wasb", "adls", "azure_data_lake"],
    fields: [
      { ...login, label: "Account name or client ID" },
      { ...password, label: "Account key or client secret" },
      { key: "extra.tenant_id", label: "Tenant ID", hint: "Goes with a client ID and secret." },
      { ...host, label: "Account or URL", hint: "Needed with a client ID." },
      { key: "extra.sas_token", label: "SAS token", input: "secret" },
      { key: "extra.connection_string", label: "Connection string", input: "secret", hint: "Wins over the rest." },
      { key: "extra.anon", label: "Send no credentials", input: "flag" },
    ],
    testPath: "abfs://container",
    extrasHint: "Such as managed_identity_client_id.",
  },
  {
    name: "oauth2",
    label: "API with OAuth 2",
    icon: Globe,
    group: "Files and APIs",
    types: ["http", "https"],
    fits: usesOAuth,
    initial: { "extra.auth": "oauth2" },
    fields: [
      { ...host, label: "Base URL", placeholder: "https://api.example.com/v1", required: true, wide: true },
      { ...login, label: "Client ID" },
      { ...password, label: "Client secret" },
      { ...tokenURL, required: true },
      scope,
      refreshToken,
      oauth,
      rateLimit,
    ],
    testPath: "https://api.example.com/v1/status",
    testNote: "The test gets a token, and reads a URL with it.",
    extrasHint: "audience, timeout, verify, cert and proxy are settings. Other keys are sent as headers.",
  },
  {
    name: "http",
    label: "HTTP",
    icon: Globe,
    group: "Files and APIs",
    types: ["http", "https"],
    fields: [
      { ...host, label: "Base URL", placeholder: "https://api.example.com/v1", required: true, wide: true },
      login,
      password,
      authorization,
      rateLimit,
    ],
    testPath: "https://api.example.com/v1/status",
    testNote: "The test reads a URL. Credentials go only to the connection's own host.",
    extrasHint: "timeout, verify, cert and proxy are settings. Other keys are sent as headers.",
  },
  {
    name: "slackwebhook",
    label: "Slack webhook",
    icon: Hash,
    group: "Notifications",
    types: ["slackwebhook"],
    fields: [
      { ...password, label: "Webhook URL", placeholder: "https://hooks.slack.com/…", required: true, wide: true },
    ],
    testNote: "The test posts a line to the webhook's channel.",
    extrasHint: "timeout and proxy.",
  },
  {
    name: "slack",
    label: "Slack bot",
    icon: Hash,
    group: "Notifications",
    types: ["slack"],
    fields: [{ ...password, label: "Token", hint: "It needs the scope chat:write.", required: true, wide: true }],
    testNote: "The test checks the token, and posts nothing.",
    extrasHint: "base_url, timeout and proxy.",
  },
  {
    name: "smtp_oauth2",
    label: "Mail with OAuth 2",
    icon: Mail,
    group: "Notifications",
    types: ["smtp"],
    fits: usesOAuth,
    initial: { "extra.auth": "oauth2", "extra.disable_ssl": "true" },
    fields: [
      { ...host, placeholder: "smtp.office365.com", required: true },
      { ...port, placeholder: "465, or 587 with STARTTLS" },
      { ...login, label: "Mailbox", wide: true },
      { key: "extra.client_id", label: "Client ID" },
      { key: "extra.client_secret", label: "Client secret", input: "secret" },
      { key: "extra.tenant_id", label: "Microsoft tenant", hint: "It gives the token URL and the scope.", wide: true },
      tokenURL,
      scope,
      refreshToken,
      oauth,
      { key: "extra.disable_ssl", label: "Use STARTTLS", input: "flag" },
    ],
    testNote: "The test logs in, and sends no mail.",
    extrasHint: "Such as from_email and timeout.",
  },
  {
    name: "smtp",
    label: "Mail (SMTP)",
    icon: Mail,
    group: "Notifications",
    types: ["smtp"],
    fields: [
      { ...host, placeholder: "smtp.example.com", required: true },
      { ...port, placeholder: "465, or 587 with STARTTLS" },
      login,
      password,
      { key: "extra.from_email", label: "Sender", placeholder: "The login", wide: true },
      { key: "extra.disable_ssl", label: "Use STARTTLS", input: "flag" },
    ],
    testNote: "The test logs in, and sends no mail.",
    extrasHint: "Such as timeout, ssl_context and disable_tls.",
  },
  {
    name: "webhook",
    label: "Webhook",
    icon: Webhook,
    group: "Notifications",
    types: ["http"],
    fields: [
      { ...host, label: "URL", placeholder: "https://example.com/hooks/pintail", required: true, wide: true },
      login,
      password,
      authorization,
    ],
    testPath: "https://example.com/health",
    testNote: "The test reads a URL, so one that only takes POST will refuse it.",
    extrasHint: "timeout, verify, cert and proxy are settings. Other keys are sent as headers.",
  },
  otherKind,
];
