// Serves drinks through Microsoft's client, and prints what it saw.
import personalizer from "@azure-rest/ai-personalizer";

const [url, key, rounds] = process.argv.slice(2);
const client = personalizer.default(url, { key }, { allowInsecureConnection: true });

const favourite = { cold: "cocoa", hot: "lemonade" };
const actions = ["water", "cocoa", "lemonade"].map((id) => ({ id, features: [{ name: id }] }));
const statuses = new Set();
const suited = [];

for (let round = 0; round < Number(rounds); round++) {
  const weather = round % 2 ? "cold" : "hot";
  const body = { actions, contextFeatures: [{ weather }], deferActivation: true };
  const ranked = await client.path("/rank").post({ body });
  const { eventId, rewardActionId } = ranked.body;
  const value = Number(rewardActionId === favourite[weather]);

  const activated = await client.path("/events/{eventId}/activate", eventId).post();
  const rewarded = await client.path("/events/{eventId}/reward", eventId).post({ body: { value } });

  statuses.add(`rank ${ranked.status}`);
  statuses.add(`activate ${activated.status}`);
  statuses.add(`reward ${rewarded.status}`);
  suited.push(value);
}

const wanted = [
  { id: "hero", baselineAction: "water" },
  { id: "side", baselineAction: "cocoa" },
];
const page = { actions, slots: wanted, eventId: "page", deferActivation: true };
const filled = await client.path("/multislot/rank").post({ body: page });
const shown = await client.path("/multislot/events/{eventId}/activate", "page").post();
const clicked = await client
  .path("/multislot/events/{eventId}/reward", "page")
  .post({ body: { reward: [{ slotId: "side", value: 1 }] } });
const slots = [...filled.body.slots.map(({ id }) => id), filled.status, shown.status, clicked.status];

console.log(JSON.stringify({ statuses: [...statuses], suited, slots }));
