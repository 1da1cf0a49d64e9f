// Does one task with jsforce, and prints the result as JSON.
// Usage: node jsforce.js <url> <access token> <task> <arguments as JSON>

const jsforce = require("@jsforce/jsforce-node");

const [url, accessToken, task, parameters] = process.argv.slice(2);
const org = new jsforce.Connection({ instanceUrl: url, loginUrl: url, accessToken, version: "66.0" });
const polling = { pollInterval: 20, pollTimeout: 120_000 };

const tasks = {
  describe: async (object) => (await org.describe(object)).fields.map((field) => field.name),
  query: async (soql) => (await org.query(soql, { autoFetch: true, maxFetch: 1e6 })).records,
  bulk_query: async (soql) => {
    const rows = [];
    const stream = await org.bulk2.query(soql, polling);
    await new Promise((resolve, reject) => {
      stream.on("record", (row) => rows.push(row)).on("end", resolve).on("error", reject);
    });
    // Each result page repeats the header, as in a real org, and jsforce takes it for a row.
    return rows.filter((row) => row.Id !== "Id");
  },
  load_collection: (object, rows) => org.sobject(object).create(rows),
  load_bulk2: (object, input) =>
    org.bulk2.loadAndWaitForResults({ object, operation: "insert", input, ...polling }),
  load_bulk1: (object, rows) => {
    Object.assign(org.bulk, polling);
    return org.bulk.load(object, "insert", rows).then((results) => results);
  },
};

tasks[task](...JSON.parse(parameters)).then((result) => console.log(JSON.stringify(result)));
