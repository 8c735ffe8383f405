// Code generated from internal/api/wire by go generate. DO NOT EDIT.

import type { RunState, State } from "./states";

export type Reference = { type: "table"; conn_id: string; name: string; rows: number } | { type: "path"; url: string };

export interface DagOverviews {
  dags: DagOverview[];
  /** Those of all DAGs, whatever the filters. */
  tags: string[];
  total_entries: number;
}

export interface DagDefinition {
  dag_id: string;
  description: string;
  doc_md: string;
  tags: string[];
  /** Empty if the DAG runs only when asked. */
  schedule: string;
  file: string;
  tasks: TaskDefinition[];
}

export interface DagSource {
  /** The DAG file's key in files. */
  file: string;
  files: Record<string, string>;
}

export interface DagProblem {
  dag_id: string;
  file: string;
  /** 0 if the problem has no line. */
  line: number;
  /** As pintail check prints it. */
  text: string;
}

export interface Run {
  dag_id: string;
  run_id: string;
  state: RunState;
  logical_date: string;
  start_date: string | null;
  end_date: string | null;
  error: string | null;
  can_cancel: boolean;
  run_type: string;
  triggered_by: string | null;
  served: boolean;
  params: Record<string, unknown>;
  /** A partial run has only some of its DAG's tasks. */
  tasks: Record<string, TaskRun>;
}

export interface TaskRun {
  state: State;
  try_number: number;
  start_date: string | null;
  end_date: string | null;
  first_start_date: string | null;
  error: string | null;
  /** The checks that failed with the severity warn. */
  warnings?: string[];
  earlier_tries?: Try[];
  /** With brief results, it is null unless it is a table or a path. */
  result: Reference | null;
  /** For a task with expand, once it has items. */
  item_counts?: Partial<Record<NonNullable<State> | "none", number>>;
}

export interface Task {
  state: State;
  try_number: number;
  start_date: string | null;
  end_date: string | null;
  first_start_date: string | null;
  error: string | null;
  /** The checks that failed with the severity warn. */
  warnings?: string[];
  problem: Problem | null;
  map_index: number;
  item: unknown;
  operator: string;
  mapped: boolean;
  tries: Attempt[];
  result: unknown;
}

export interface ItemPage {
  items: ListedItem[];
  total_entries: number;
  states: Partial<Record<NonNullable<State> | "none", number>>;
}

export interface History {
  tasks: string[];
  runs: HistoryRun[];
  /** The value of before that gives the next page, if there is one. */
  older?: string;
  /** The same for the page of later runs. It is empty for the first page. */
  newer?: string;
}

export interface ServerEvent {
  kind: "run" | "task" | "dags" | "store";
  dag_id?: string;
  run_id?: string;
  state?: State;
}

export interface BackfillDates {
  backfills: BackfillDate[];
  total_entries: number;
  max_active_runs: number;
  repeated_appends: RepeatedAppend[];
}

export interface BackfillProgress {
  id: number;
  dag_id: string;
  state: "running" | "success" | "failed" | "cancelled";
  from_date: string;
  to_date: string;
  created_at: string;
  completed_at: string | null;
  runs: Record<RunState | "cancelled", number>;
  can_cancel: boolean;
  can_resume: boolean;
}

export interface LineagePage {
  assets: AssetLineage[];
  more: boolean;
}

export interface FleetResponse {
  /** False on SQLite, where the server runs the tasks itself and the lists are empty. */
  clustered: boolean;
  servers: ServerResponse[];
  workers: WorkerResponse[];
  queues: QueueResponse[];
}

export interface MemberResponse {
  id: string;
  host: string;
  pid: number;
  version: string;
  started_at: string;
  last_seen: string;
}

export interface TableList {
  tables: ListedTable[];
  truncated: boolean;
}

export interface TableGraph {
  /** The table that was asked for is first. Empty if no DAG makes or reads it. */
  tables: TableNode[];
  edges: TableEdge[];
  /** The furthest tables are left out. */
  truncated: boolean;
}

export interface DagOverview {
  dag_id: string;
  description: string;
  tags: string[];
  schedule: string;
  is_paused: boolean;
  next_run?: string;
  /** Its file does not load. The rest is as it last loaded, if that is known. */
  broken: boolean;
  /** Those that fell due last, the latest first. */
  runs: RunSummary[];
}

export interface TaskDefinition {
  task_id: string;
  operator: string;
  upstream: string[];
  /** The groups around the task, outermost first. Absent where the dots in its id tell them. */
  groups?: string[];
  mapped: boolean;
  doc_md: string;
  trigger_rule: string;
  retries: number;
  pool: string;
  queue: string;
  /** Where the task starts in the DAG's file, or 0 if it was written elsewhere. */
  line: number;
}

export interface Try {
  state: State;
  try_number: number;
  start_date: string | null;
  end_date: string | null;
}

export interface Problem {
  message: string;
  file: string | null;
  line: number;
  column: number;
  excerpt: string | null;
  checks: unknown;
}

export interface Attempt {
  state: State;
  try_number: number;
  start_date: string | null;
  end_date: string | null;
  first_start_date: string | null;
  error: string | null;
  /** The checks that failed with the severity warn. */
  warnings?: string[];
  problem: Problem | null;
}

export interface ListedItem {
  state: State;
  try_number: number;
  start_date: string | null;
  end_date: string | null;
  first_start_date: string | null;
  error: string | null;
  /** The checks that failed with the severity warn. */
  warnings?: string[];
  map_index: number;
  item: unknown;
  earlier_tries?: Try[];
}

export interface HistoryRun {
  dag_id: string;
  run_id: string;
  state: RunState;
  logical_date: string;
  start_date?: string;
  end_date?: string;
  run_type: string;
  run_after: string;
  /** One for each of tasks, and empty for a task with no state. Those at the end may be left out. */
  states: (State | "")[];
  /** One for each of states, from the first try to the end of the last, and null for a task that has not both started and ended. */
  seconds: (number | null)[];
}

export interface BackfillDate {
  logical_date: string;
  /** What the run's templates get as ds. */
  ds: string;
  /** The failed run that goes on, if one does. */
  dag_run_id?: string;
  resumes: boolean;
}

export interface RepeatedAppend {
  dag_run_id: string;
  logical_date: string;
  task_id: string;
  map_index: number;
  table: string;
}

export interface AssetLineage {
  /** Absent until the asset has an event, or a DAG waits for it. */
  id?: number;
  uri: string;
  /** A table's name, a path from the project's folder, or else the URI. */
  name: string;
  kind: "table" | "path" | "other";
  conn_id?: string;
  changed_at?: string;
  /** The columns whose names hold the text that was searched for. */
  matching_columns?: string[];
  makers: AssetUsers;
  readers: AssetUsers;
}

export interface ServerResponse {
  id: string;
  host: string;
  pid: number;
  version: string;
  started_at: string;
  last_seen: string;
  leader: boolean;
}

export interface WorkerResponse {
  id: string;
  host: string;
  pid: number;
  version: string;
  started_at: string;
  last_seen: string;
  queues: string[];
  running: number;
  concurrency: number;
  draining: boolean;
}

export interface QueueResponse {
  name: string;
  queued: number;
  /** Those that take the queue and are not draining. */
  workers: number;
  /** What to start, if tasks wait and no worker takes them. */
  advice?: string;
}

export interface ListedTable {
  name: string;
  /** The name, quoted. */
  sql: string;
  columns: ListedColumn[];
}

export interface TableNode {
  uri: string;
  name: string;
  conn_id: string;
  description?: string;
  /** As the DAGs will leave them, or else as they are. Empty if neither is known. */
  columns: TableColumn[];
  checks: string[];
}

export interface TableEdge {
  from: string;
  from_column?: string;
  to: string;
  /** Absent if the source decides the table's rows. */
  to_column?: string;
}

export interface RunSummary {
  dag_id: string;
  run_id: string;
  state: RunState;
  logical_date: string;
  start_date?: string;
  end_date?: string;
}

export interface AssetUsers {
  /** The first three, unless the asset was asked for by uri. */
  dags: AssetUser[];
  total: number;
}

export interface ListedColumn {
  name: string;
  /** The name, quoted. */
  sql: string;
  type: string;
}

export interface TableColumn {
  name: string;
  type: string;
  description?: string;
}

export interface AssetUser {
  dag_id: string;
  tasks: string[];
  /** The DAG's schedule waits for the asset. */
  scheduled?: boolean;
}
