import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { gzipSync } from "node:zlib";

const bundle = new URL("../../dist/index.js", import.meta.url);

test("the file for pages is under 8 kB gzipped", (t) => {
  const bytes = gzipSync(readFileSync(bundle)).length;
  t.diagnostic(`${String(bytes)} bytes gzipped`);
  assert.ok(bytes < 8000);
});

test("the public surface is this and no more", async () => {
  const names = async (file: string) =>
    Object.keys((await import(new URL(file, bundle).href)) as object);
  const page = [
    "Client",
    "LongarmError",
    "PrivacyError",
    "PrivateClient",
    "UnavailableError",
    "visitorId",
  ];
  assert.deepEqual(await names("index.js"), page);
  assert.deepEqual(await names("modules/index.js"), [...page, "AdminClient", "LocalClient"].sort());
  const local = ["LocalClient", "LongarmError", "UnavailableError", "visitorId"];
  assert.deepEqual(await names("local.js"), local);
});
