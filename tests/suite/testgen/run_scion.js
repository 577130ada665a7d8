// Runs every script in each folder against the folder's chart.scxml.
const fs = require("fs");
const scxml = require("@scion-scxml/scxml");

const call = (start) => new Promise((resolve, reject) => start((error, value) => (error ? reject(error) : resolve(value))));
const same = (found, expected) => JSON.stringify([...found].sort()) === JSON.stringify([...expected].sort());
const queuedEvents = () => new Promise((resolve) => setTimeout(resolve, 0));

async function passes(prepared, script) {
  const chart = new scxml.core.Statechart(prepared);
  chart.start();
  for (const step of [{ nextConfiguration: script.initialConfiguration }, ...script.events]) {
    if (step.event) chart.gen(step.event);
    await queuedEvents();
    if (!same(chart.getConfiguration(), step.nextConfiguration)) return false;
  }
  return true;
}

async function main() {
  let [passed, failed] = [0, 0];
  for (const folder of process.argv.slice(2)) {
    const model = await call((done) => scxml.pathToModel(fs.realpathSync(`${folder}/chart.scxml`), done));
    for (const name of fs.readdirSync(folder).filter((name) => name.endsWith(".json"))) {
      const prepared = await call((done) => model.prepare(done));
      if (await passes(prepared, JSON.parse(fs.readFileSync(`${folder}/${name}`)))) passed++;
      else console.log(`${++failed}: ${folder}/${name}`);
    }
  }
  console.log(`${passed} passed, ${failed} failed`);
  // A chart's timers may still be pending.
  process.exit(0);
}

main();
