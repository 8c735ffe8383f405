aws_default:
  conn_type: aws
  description: null
  extra: '{"region_name": "eu-west-1", "config_kwargs": {"retries": {"max_attempts":
    10}}, "role_session_name": "a long name that the exporter folds over more than
    one line of its file"}'
  host: null
  login: key
  password: '0123'
  port: null
  schema: null
gcp:
  conn_type: google_cloud_platform
  description: null
  extra: null
  host: null
  login: null
  password: null
  port: null
  schema: null
my.api:
  conn_type: http
  description: null
  extra: null
  host: https://api.example.com
  login: null
  password: 'no'
  port: null
  schema: null
warehouse:
  conn_type: postgres
  description: The warehouse
  extra: '{"sslmode": "require"}'
  host: db.example.com
  login: etl
  password: "p@ss: #w/\xF6=rd"
  port: 5432
  schema: sales
