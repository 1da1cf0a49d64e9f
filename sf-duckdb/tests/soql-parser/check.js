// Reads a JSON list of queries, and prints those that Salesforce's parser refuses.
const fs = require("fs");
const { SOQLParser } = require("@salesforce/soql-common/lib/soql-parser");

const parser = SOQLParser({ isApex: false, isMultiCurrencyEnabled: true, apiVersion: 66.0 });
const refused = JSON.parse(fs.readFileSync(0, "utf8")).flatMap((soql) => {
  const errors = parser.parseQuery(soql).getParserErrors();
  return errors.length > 0 ? [`${soql}: ${errors[0].getMessage()}`] : [];
});
console.log(JSON.stringify(refused));
