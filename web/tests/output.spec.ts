import { expect, test } from "./fixtures";

const noisy = `tasks:
  script:
    bash: for i in {1..200}; do echo "line $i"; done; echo broke >&2; exit 1
  function: {python: "noisy.py:main"}
  result:
    bash: printf hunter; echo between >&2; sleep 0.5; echo 2-long; echo answer; echo after >&2
    env: {API_TOKEN: hunter2-long}
`;
const python = `import sys

def main():
    for i in range(1, 101):
        print("out", i)
        print("err", i, file=sys.stderr)
    raise ValueError("broke")
`;
const waits = `tasks:
  script: {bash: "printf 'Copying... '; sleep 0.1; printf '50%%' >&2; sleep 600"}
  function: {python: "waits.py:main"}
`;

test.use({
  files: {
    "dags/noisy.yaml": noisy,
    "noisy.py": python,
    "dags/waits.yaml": waits,
    "waits.py": 'import time\n\ndef main():\n    print("Copying... ", end="")\n    time.sleep(600)\n',
  },
});

test("an error comes after the output that was written before it", async ({ page, server }) => {
  await server.run("noisy", { id: "r", until: "failed" });
  const linesOf = async (task: string) => {
    await page.goto(`/dags/noisy/runs/r?task=${task}&tab=logs`);
    const lines = page.getByRole("group", { name: "Log" }).locator("[data-offset]");
    await lines.first().waitFor();
    return lines.allTextContents();
  };
  const numbers = (length: number) => Array.from({ length }, (_, i) => i + 1);
  expect((await linesOf("script")).slice(0, 201)).toEqual([...numbers(200).map((i) => `line ${i}`), "broke"]);
  expect((await linesOf("function")).slice(0, 201)).toEqual([
    ...numbers(100).flatMap((i) => [`out ${i}`, `err ${i}`]),
    "Traceback (most recent call last):",
  ]);
  expect((await linesOf("result")).sort()).toEqual(["***", "after", "answer", "between"]);
  expect((await server.api("GET", "/api/pintail/dags/noisy/runs/r")).tasks.result.result).toBe("answer");
});

test("output with no newline shows while the task runs", async ({ page, server }) => {
  await server.run("waits", { id: "r" });
  const log = page.getByRole("group", { name: "Log" });
  await page.goto("/dags/waits/runs/r?task=script&tab=logs");
  await expect(log).toHaveText("Copying... 50%");
  await page.goto("/dags/waits/runs/r?task=function&tab=logs");
  await expect(log).toHaveText("Copying...");
});
