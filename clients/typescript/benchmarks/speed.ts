/** The TypeScript half of `python -m benchmarks.local.speed`, which sets up the server. */

import { GrowthBookClient, type Experiment } from "@growthbook/growthbook";

import { LocalClient } from "../src/index.js";
import { uniform } from "../src/local/draws.js";

type Act = (subject: string, context: object) => string;

const CALLS_A_TURN = 500;

const [url = "", turns] = process.argv.slice(2);
const arms = Array.from({ length: 10 }, (_, at) => `arm-${String(at)}`);
let visitors = 0;

function microseconds(act: Act): number {
  const requests = Array.from({ length: CALLS_A_TURN }, () => {
    const context = Object.fromEntries(arms.map((_, at) => [`x${String(at)}`, uniform()]));
    return [`visitor-${String(visitors++)}`, context] as const;
  });
  const started = process.cpuUsage();
  const chosen = requests.map(([subject, context]) => act(subject, context));
  const { user, system } = process.cpuUsage(started);
  if (new Set(chosen).size < 2) throw new Error("it did not choose among the arms");
  return (user + system) / CALLS_A_TURN;
}

const median = (values: number[]) => values.sort((a, b) => a - b)[values.length >> 1] as number;

const local = new LocalClient(url, { experiments: ["plain", "contextual"], timeoutMs: 60_000 });
await local.ready();
const growthbook = new GrowthBookClient();
const experiment = { key: "run", variations: arms } as Experiment<string>;
const peer: Act = (id) => growthbook.runInlineExperiment(experiment, { attributes: { id } }).value;

const cases: Record<string, Act> = {
  context: (_, context) => local.act("contextual", { context }).arm,
  "no context": () => local.act("plain").arm,
  "no context, with a subject": (subject) => local.act("plain", { subject }).arm,
};
for (const [name, act] of Object.entries(cases)) {
  const times = Array.from({ length: Number(turns) }, () => [act, peer].map(microseconds));
  const [own = 0, other = 0] = [0, 1].map((at) => median(times.map((pair) => pair[at] as number)));
  const cells = [own.toFixed(1), "GrowthBook", other.toFixed(1), (own / other).toFixed(2)];
  console.log(`| TypeScript, ${name} | ${cells.join(" | ")} |`);
}
// Its uploads would only keep the server busy.
process.exit();
