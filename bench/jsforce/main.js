// jsforce as a contender. Its results end in a DuckDB table, the quickest columnar form Node has.

import { once } from "node:events";
import { createReadStream, createWriteStream } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";

import { DuckDBInstance, blobValue } from "@duckdb/node-api";
import jsforce from "@jsforce/jsforce-node";
import { QueryJobV2 } from "@jsforce/jsforce-node/lib/api/bulk2.js";

const job = JSON.parse(await readFile(process.argv[2]));
const polling = { pollInterval: job.poll_seconds * 1000, pollTimeout: 600_000 };
const database = await (await DuckDBInstance.create()).connect();

// jsforce's own reader makes an object of each row, so the pages go straight to files instead.
async function bulk(org) {
  const bodyParams = { query: job.soql, operation: "query" };
  const query = new QueryJobV2(org, { bodyParams, pollingOptions: polling });
  await query.open();
  await query.poll();
  const results = `${org.instanceUrl}/services/data/v${org.version}/jobs/query/${query.id}/results`;
  const headers = { authorization: `Bearer ${org.accessToken}` };
  for (let page = 0, locator; locator !== "null"; page++) {
    const reply = await fetch(locator ? `${results}?locator=${locator}` : results, { headers });
    if (!reply.ok) throw new Error(`a result page answered ${reply.status}`);
    locator = reply.headers.get("sforce-locator");
    await pipeline(reply.body, createWriteStream(join(job.folder, `${page}.csv`)));
  }
  await database.run(job.load_csv_sql);
}

async function rest(org) {
  let reply = await org.query(job.soql);
  for (let page = 0; ; page++) {
    await writeFile(join(job.folder, `${page}.json`), JSON.stringify(reply.records));
    if (reply.done) break;
    reply = await org.queryMore(reply.nextRecordsUrl);
  }
  await database.run(job.load_json_sql);
}

async function files(org) {
  await database.run("CREATE TABLE result (Id VARCHAR, VersionData BLOB)");
  const table = await database.createAppender("result");
  for (const { Id } of (await org.query(job.soql)).records) {
    const body = await buffer(org.sobject(job.object).record(Id).blob("VersionData"));
    table.appendVarchar(Id);
    table.appendValue(blobValue(body));
    table.endRow();
  }
  table.closeSync();
}

async function write(org) {
  const parts = await database.runAndReadAll(job.save_csv_sql);
  for (const file of parts.getRowsJS()[0][1]) {
    const how = job.key ? { operation: "upsert", externalIdFieldName: job.key } : { operation: "insert" };
    const load = org.bulk2.createJob({ object: job.object, ...how });
    await load.open();
    await load.uploadData(createReadStream(file));
    await load.close();
    await load.poll(polling.pollInterval, polling.pollTimeout);
  }
}

async function report(word) {
  console.log(word);
  await once(process.stdin, "data");
}

if (job.task === "write") await database.run(job.source_sql);
await report("ready");
const oauth2 = { loginUrl: job.url, clientId: job.client_id, clientSecret: job.client_secret };
const org = new jsforce.Connection({ oauth2, loginUrl: job.url, version: job.api_version });
await org.authorize({ grant_type: "client_credentials" });
for (let run = 0; run < job.repeats; run++) await { bulk, rest, files, write }[job.task](org);
await report("done");
if (job.check_sql) console.log((await database.runAndReadAll(job.check_sql)).getRowsJS()[0][0]);
process.exit();
