import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";

import { expect } from "@playwright/test";

export const password = "a long test password";
const env = { ...process.env, PINTAIL_ADMIN_PASSWORD: password, AWS_EC2_METADATA_DISABLED: "true" };

/** A real `pintail serve`, in a project of its own. */
export class Server {
  readonly dir = mkdtempSync(join(tmpdir(), "pintail-ui-"));
  url = "http://127.0.0.1:0";
  private process?: ChildProcess;
  private token = "";
  private commands: ChildProcess[] = [];
  private readonly env: NodeJS.ProcessEnv;

  /** With no `databaseUrl`, its store is on SQLite. */
  constructor(databaseUrl = "") {
    this.env = { ...env, PINTAIL_DATABASE_URL: databaseUrl };
  }

  write(files: Record<string, string>) {
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(join(this.dir, name)), { recursive: true });
      writeFileSync(join(this.dir, name), text);
    }
  }

  read(name: string) {
    return readFileSync(join(this.dir, name), "utf8");
  }

  /** Runs a command of the CLI, and gives its standard output. */
  cli(...args: string[]) {
    return execFileSync(process.env.PINTAIL_BINARY!, args, { cwd: this.dir, env: this.env, stdio: "pipe" }).toString();
  }

  /** Starts the server, on the same port as before if it has had one. */
  async start() {
    const args = ["serve", "--json", "--listen", new URL(this.url).host];
    this.process = spawn(process.env.PINTAIL_BINARY!, args, {
      cwd: this.dir,
      env: this.env,
      stdio: ["ignore", "ignore", "pipe"],
    });
    const lines: string[] = [];
    this.url = await new Promise<string>((resolve, reject) => {
      createInterface(this.process!.stderr!)
        .on("line", (line) => (line.includes('"msg":"serving"') ? resolve(JSON.parse(line).url) : lines.push(line)))
        .on("close", () => reject(new Error(`the server ended:\n${lines.join("\n")}`)));
    });
    this.token ||= (await this.api("POST", "/auth/token", { username: "admin", password })).access_token;
  }

  /** Starts a command of the CLI, which is killed with the server. */
  startCommand(...args: string[]) {
    const command = spawn(process.env.PINTAIL_BINARY!, args, { cwd: this.dir, env: this.env, stdio: "ignore" });
    this.commands.push(command);
    return command;
  }

  startWorker(...args: string[]) {
    return this.startCommand("worker", ...args);
  }

  async kill() {
    for (const child of [...this.commands, this.process]) if (child?.kill("SIGKILL")) await once(child, "exit");
  }

  async remove() {
    await this.kill();
    rmSync(this.dir, { recursive: true, maxRetries: 5 });
  }

  /** Calls the API as the admin, and throws unless the call succeeds. */
  async api(method: string, path: string, body?: unknown) {
    const headers = { Authorization: `Bearer ${this.token}`, "Content-Type": "application/json" };
    const response = await fetch(this.url + path, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
    return text ? JSON.parse(text) : undefined;
  }

  /** Triggers a run, and gives its id. With `until`, it waits for the run to reach that state. */
  async run(dagId: string, { until, conf, id }: { until?: string; conf?: object; id?: string } = {}): Promise<string> {
    const runs = `/api/v2/dags/${dagId}/dagRuns`;
    const { dag_run_id } = await this.api("POST", runs, { logical_date: null, conf, dag_run_id: id });
    const state = async () => (await this.api("GET", `${runs}/${dag_run_id}`)).state;
    if (until) await expect.poll(state, { intervals: [50] }).toBe(until);
    return dag_run_id;
  }
}
