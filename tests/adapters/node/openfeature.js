// Loads every flag through OpenFeature's provider for browsers, reads one, and prints its details.
import { OFREPWebProvider } from "@openfeature/ofrep-web-provider";
import { OpenFeature } from "@openfeature/web-sdk";

const [baseUrl, key, flag] = process.argv.slice(2);
const headers = [["Authorization", `Bearer ${key}`]];

const activations = [];
OpenFeature.addHooks({
  after(_, { flagMetadata: { decision_id } }) {
    const body = JSON.stringify({ decision_id });
    activations.push(fetch(`${baseUrl}/activate`, { method: "POST", headers, body }));
  },
});

const provider = new OFREPWebProvider({ baseUrl, headers, cacheMode: "disabled" });
await OpenFeature.setProviderAndWait(provider, { targetingKey: crypto.randomUUID() });
console.log(JSON.stringify(OpenFeature.getClient().getStringDetails(flag, "the default")));

await Promise.all(activations);
await OpenFeature.close();
