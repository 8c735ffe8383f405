{# The macros that a dbt project may take for granted, for DuckDB. A project's duckdb__NAME or default__NAME replaces one. #}

{# Names #}
{% macro generate_schema_name(custom_schema_name=none, node=none) %}{{ target.schema }}{{ '_' ~ custom_schema_name | trim if custom_schema_name is not none }}{% endmacro %}
{% macro generate_schema_name_for_env(custom_schema_name, node=none) %}{{ custom_schema_name | trim if target.name == 'prod' and custom_schema_name is not none else target.schema }}{% endmacro %}
{% macro generate_database_name(custom_database_name=none, node=none) %}{{ target.database if custom_database_name is none else custom_database_name }}{% endmacro %}
{% macro generate_alias_name(custom_alias_name=none, node=none) %}{{ (custom_alias_name or node.name ~ ('_v' ~ node.version | replace('.', '_') if node.version else '')) | trim }}{% endmacro %}

{# The run #}
{% macro should_full_refresh() %}{{ return(config.get('full_refresh', flags.FULL_REFRESH)) }}{% endmacro %}
{% macro should_store_failures() %}{{ return(config.get('store_failures', false)) }}{% endmacro %}
{% macro is_incremental() %}
  {% set stored = execute and config.get('materialized') == 'incremental' and not should_full_refresh() and load_relation(this) %}
  {{ return(true if stored and stored.is_table else false) }}
{% endmacro %}
{% macro set_sql_header(config) %}{{ config.set('sql_header', caller()) }}{% endmacro %}
{% macro make_hook_config(sql, inside_transaction) %}{{ tojson(dict(sql=sql, transaction=inside_transaction)) }}{% endmacro %}
{% macro before_begin(sql) %}{{ make_hook_config(sql, false) }}{% endmacro %}
{% macro after_commit(sql) %}{{ make_hook_config(sql, false) }}{% endmacro %}
{% macro in_transaction(sql) %}{{ make_hook_config(sql, true) }}{% endmacro %}

{# A run gives its hooks the one that does the work. #}
{% macro register_upstream_external_models() %}{% endmacro %}

{# Relations #}
{% macro load_relation(relation) %}{{ return(adapter.get_relation(relation.database, relation.schema, relation.identifier)) }}{% endmacro %}
{% macro load_cached_relation(relation) %}{{ return(load_relation(relation)) }}{% endmacro %}
{% macro get_columns_in_relation(relation) %}{{ return(adapter.get_columns_in_relation(relation)) }}{% endmacro %}
{% macro get_columns_in_query(select_sql) %}{{ return(adapter.get_column_schema_from_query(select_sql) | map(attribute='name') | list) }}{% endmacro %}
{% macro get_empty_subquery_sql(select_sql, select_sql_header=none) %}select * from ({{ select_sql }}
) limit 0{% endmacro %}
{% macro make_temp_relation(base_relation, suffix='__dbt_tmp') %}{{ return(api.Relation.create(identifier=base_relation.identifier ~ suffix)) }}{% endmacro %}
{% macro create_table_as(temporary, relation, compiled_code, language='sql') %}create {{ 'temporary' if temporary }} table {{ relation.include(database=not temporary, schema=not temporary) }} as ({{ compiled_code }}
);{% endmacro %}
{% macro get_create_table_as_sql(temporary, relation, sql) %}{{ create_table_as(temporary, relation, sql) }}{% endmacro %}
{% macro create_view_as(relation, sql) %}create view {{ relation }} as ({{ sql }}
);{% endmacro %}
{% macro create_schema(relation) %}{% do adapter.create_schema(relation) %}{% endmacro %}
{% macro drop_schema(relation) %}{% do adapter.drop_schema(relation) %}{% endmacro %}
{% macro drop_relation(relation) %}{% do adapter.drop_relation(relation) %}{% endmacro %}
{% macro drop_relation_if_exists(relation) %}{% do relation and adapter.drop_relation(relation) %}{% endmacro %}
{% macro truncate_relation(relation) %}{% do adapter.truncate_relation(relation) %}{% endmacro %}
{% macro get_quoted_csv(column_names) %}{% for name in column_names %}{{ ', ' if not loop.first }}{{ adapter.quote(name) }}{% endfor %}{% endmacro %}

{# Types #}
{% macro type_string() %}TEXT{% endmacro %}
{% macro type_timestamp() %}timestamp{% endmacro %}
{% macro type_float() %}float{% endmacro %}
{% macro type_numeric() %}numeric(28,6){% endmacro %}
{% macro type_bigint() %}bigint{% endmacro %}
{% macro type_int() %}integer{% endmacro %}
{% macro type_boolean() %}boolean{% endmacro %}
{% macro cast(field, type) %}cast({{ field }} as {{ type }}){% endmacro %}
{% macro safe_cast(field, type) %}{{ dbt.cast(field, type) }}{% endmacro %}
{% macro cast_bool_to_text(field) %}{{ dbt.cast(field, 'TEXT') }}{% endmacro %}

{# Text #}
{% macro concat(fields) %}{{ fields | join(' || ') }}{% endmacro %}
{% macro hash(field) %}md5({{ dbt.cast(field, 'TEXT') }}){% endmacro %}
{% macro length(expression) %}length({{ expression }}){% endmacro %}
{% macro position(substring_text, string_text) %}position({{ substring_text }} in {{ string_text }}){% endmacro %}
{% macro replace(field, old_chars, new_chars) %}replace({{ [field, old_chars, new_chars] | join(', ') }}){% endmacro %}
{% macro right(string_text, length_expression) %}right({{ string_text }}, {{ length_expression }}){% endmacro %}
{% macro split_part(string_text, delimiter_text, part_number) %}string_split({{ string_text }}, {{ delimiter_text }})[{{ part_number }}]{% endmacro %}
{% macro string_literal(value) %}'{{ value }}'{% endmacro %}
{% macro escape_single_quotes(expression) %}{{ expression | replace("'", "''") }}{% endmacro %}

{# Sets, lists and aggregates #}
{% macro except() %} except {% endmacro %}
{% macro intersect() %} intersect {% endmacro %}
{% macro equals(expr1, expr2) %}(({{ expr1 }}) is not distinct from ({{ expr2 }})){% endmacro %}
{% macro any_value(expression) %}first({{ expression }}){% endmacro %}
{% macro bool_or(expression) %}bool_or({{ expression }}){% endmacro %}
{% macro array_append(array, new_element) %}list_append({{ array }}, {{ new_element }}){% endmacro %}
{% macro array_concat(array_1, array_2) %}list_concat({{ array_1 }}, {{ array_2 }}){% endmacro %}
{% macro array_construct(inputs=[], data_type='integer') %}[{{ inputs | join(', ') }}]{{ '::' ~ data_type ~ '[]' if not inputs }}{% endmacro %}
{% macro listagg(measure, delimiter_text="','", order_by_clause=none, limit_num=none) -%}
  {%- set order = order_by_clause or '' -%}
  {%- if limit_num -%}
    list_aggregate(list_slice(list({{ measure }} {{ order }}), 1, {{ limit_num }}), 'string_agg', {{ delimiter_text }})
  {%- else -%}
    string_agg({{ measure }}, {{ delimiter_text }} {{ order }})
  {%- endif -%}
{%- endmacro %}
{% macro generate_series(upper_bound) %}select n as generated_number from generate_series(1, {{ upper_bound }}) as numbers(n){% endmacro %}

{# Time #}
{% macro current_timestamp() %}now(){% endmacro %}
{% macro current_timestamp_backcompat() %}now()::timestamp{% endmacro %}
{% macro current_timestamp_in_utc_backcompat() %}now()::timestamp{% endmacro %}
{% macro snapshot_get_time() %}{{ dbt.current_timestamp() }}::timestamp{% endmacro %}
{% macro date(year, month, day) %}make_date({{ [year, month, day] | join(', ') }}){% endmacro %}
{% macro date_trunc(datepart, date) %}date_trunc('{{ datepart }}', {{ date }}){% endmacro %}
{% macro dateadd(datepart, interval, from_date_or_timestamp) -%}
  ({{ from_date_or_timestamp }} + interval 1 {{ datepart }} * cast({{ interval }} as bigint))
{%- endmacro %}
{% macro datediff(first_date, second_date, datepart) -%}
  {%- set from, to = '(' ~ first_date ~ ')::timestamp', '(' ~ second_date ~ ')::timestamp' -%}
  {%- if datepart == 'week' -%} {#- It counts the Sundays that are passed. Backwards to the same weekday, dbt counts one more. -#}
    ((date_diff('day', {{ from }}, {{ to }}) + dayofweek({{ from }}) - dayofweek({{ to }})) // 7
      - ({{ from }} > {{ to }} and dayofweek({{ from }}) = dayofweek({{ to }}))::integer)
  {%- else -%}
    date_diff('{{ datepart }}', {{ from }}, {{ to }})
  {%- endif -%}
{%- endmacro %}
{% macro last_day(date, datepart) %}cast({{ dbt.date_trunc(datepart, date) }} + interval 1 {{ datepart }} - interval 1 day as date){% endmacro %}
{% macro default_last_day(date, datepart) %}{{ dbt.default__last_day(date, datepart) }}{% endmacro %}
{% macro get_intervals_between(start_date, end_date, datepart) %}
  {{ return(run_query('select ' ~ dbt.datediff(start_date, end_date, datepart))[0][0] if execute else 1) }}
{% endmacro %}
{% macro date_spine(datepart, start_date, end_date) -%}
  select * from (
    select {{ dbt.dateadd(datepart, 'step', start_date) }} as date_{{ datepart }}
    from range({{ dbt.get_intervals_between(start_date, end_date, datepart) }}) as steps(step)
  ) where date_{{ datepart }} <= {{ end_date }}
{%- endmacro %}

{# Tests. Each gives the rows that fail. #}
{% macro get_where_subquery(relation) %}
  {{ return('(select * from %s where %s) dbt_subquery' % (relation, config.get('where')) if config.get('where') else relation) }}
{% endmacro %}
{% test not_null(model, column_name) -%}
  select {{ '*' if should_store_failures() else column_name }} from {{ model }} where {{ column_name }} is null
{%- endtest %}
{% test unique(model, column_name) -%}
  select {{ column_name }} as unique_field, count(*) as n_records from {{ model }} where {{ column_name }} is not null group by 1 having count(*) > 1
{%- endtest %}
{% test accepted_values(model, column_name, values, quote=true) -%}
  {%- set mark = "'" if quote else '' -%}
  select * from (select {{ column_name }} as value_field, count(*) as n_records from {{ model }} group by 1)
  where value_field not in ({% for value in values %}{{ ', ' if not loop.first }}{{ mark ~ value ~ mark }}{% endfor %})
{%- endtest %}
{% test relationships(model, column_name, to, field) -%}
  select from_field from (select {{ column_name }} as from_field from {{ model }})
  anti join (select {{ field }} as to_field from {{ to }}) on from_field = to_field
  where from_field is not null
{%- endtest %}
